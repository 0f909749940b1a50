import * as v from "valibot";
import { Refusal } from "../base/refusal.ts";
import { describeObjection, mainObjection } from "../base/schema.ts";
import type { Run } from "./records/run.ts";

/** How many jobs of one run are at work at once, unless `--jobs` says. */
export const DEFAULT_PARALLEL = 4;

/** A run's options, in the shape that its flow gave them. */
export function readOptions<Options>(run: Run, schema: v.GenericSchema<unknown, Options>): Options {
  const parsed = v.safeParse(schema, run.options);
  if (parsed.success) return parsed.output;

  const reason = describeObjection(mainObjection(parsed.issues));
  throw new Refusal("invalid-record", `The options of run ${run.id} are damaged. ${reason}`, {
    hint: `Restore jobs/${run.id}.yaml of the Desk from Git: deskmoot log ${run.id}`,
  });
}
