import * as v from "valibot";
import { Refusal } from "../base/refusal.ts";
import { describeObjection, mainObjection } from "../base/schema.ts";
import type { TaskChange } from "../desk/tasks/changes.ts";
import type { Job, JobSpec } from "./records/job-schema.ts";
import type { End, Run, RunEvent, RunSpec } from "./records/run.ts";

/** Each step can be applied twice without harm, and they are applied in order. */
export type Step = { add: JobSpec } | { task: TaskChange } | { event: RunEvent } | { end: End };

/**
 * A policy that says what comes next. It is pure: the same records give the same steps, so any runner
 * can take a run over at any point. No steps means "wait for the jobs under way".
 */
export interface Flow {
  (run: Run, jobs: ReadonlyMap<string, Job>): Step[];
  /** Its graph is fixed, so it is asked only at the start and when no job can run. */
  settles?: boolean;
  /** Whether the run will start an agent, or code that one wrote. Without this, it will. */
  needsSandbox?(run: RunSpec): boolean;
}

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
