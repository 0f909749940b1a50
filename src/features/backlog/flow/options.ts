import * as v from "valibot";
import { TaskRunSchema } from "../../../desk/tasks/schema.ts";
import { readOptions } from "../../../engine/flow.ts";
import type { Run } from "../../../engine/records/run.ts";
import { TrialSchema } from "../../run/flow/trial.ts";

export const BACKLOG_FLOW = "backlog";

/** The kind of failure of a job whose task could not begin yet. Nothing was done to the task. */
export const HELD = "held";

/** One try at a task. `needs` holds the keys of earlier entries. */
const EntrySchema = v.object({ key: v.string(), task: v.string(), needs: v.array(v.string()) });

const BacklogSchema = v.object({
  /** The checkout that the backlog was started from. */
  checkout: v.string(),
  /** `--base`, else the branch that was checked out then. */
  base: v.string(),
  /** Where the tasks land in place of `base`. */
  integration: v.optional(v.string()),
  /** Set if the work goes through pull requests. */
  remote: v.optional(v.string()),
  merge: v.boolean(),
  watch: v.boolean(),
  jobs: v.number(),
  flags: v.partial(TaskRunSchema),
  trial: v.optional(TrialSchema),
  /** It only grows. */
  entries: v.array(EntrySchema),
});

export type BacklogOptions = v.InferOutput<typeof BacklogSchema>;
export type BacklogEntry = v.InferOutput<typeof EntrySchema>;

export function backlogOptions(run: Run): BacklogOptions {
  return readOptions(run, BacklogSchema);
}

/** The fields of a run that follow from its options. The job that watches needs room of its own. */
export function runFields(options: BacklogOptions): Pick<Run, "options" | "parallel"> {
  return { options, parallel: options.jobs + Number(options.watch) };
}
