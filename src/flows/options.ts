import * as v from "valibot";
import type { Root } from "../jobs/records/root.ts";
import { describeObjection, mainObjection } from "../store/issues.ts";
import { Refusal } from "../store/refusal.ts";

/** A root's options, in the shape that its flow gave them. */
export function readOptions<Options>(root: Root, schema: v.GenericSchema<unknown, Options>): Options {
  const parsed = v.safeParse(schema, root.options);
  if (parsed.success) return parsed.output;

  const reason = describeObjection(mainObjection(parsed.issues));
  throw new Refusal("invalid-record", `The options of run ${root.id} are damaged. ${reason}`);
}
