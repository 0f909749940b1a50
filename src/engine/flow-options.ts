import * as v from "valibot";
import { Refusal } from "../base/refusal.ts";
import { describeObjection, mainObjection } from "../base/schema-issues.ts";
import type { Root } from "./records/run.ts";

/** How many jobs of one run are at work at once, unless `--jobs` says. */
export const DEFAULT_PARALLEL = 4;

/** A root's options, in the shape that its flow gave them. */
export function readOptions<Options>(root: Root, schema: v.GenericSchema<unknown, Options>): Options {
  const parsed = v.safeParse(schema, root.options);
  if (parsed.success) return parsed.output;

  const reason = describeObjection(mainObjection(parsed.issues));
  throw new Refusal("invalid-record", `The options of run ${root.id} are damaged. ${reason}`, {
    hint: `Restore jobs/${root.id}.yaml of the Desk from Git: deskmoot log ${root.id}`,
  });
}
