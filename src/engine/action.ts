import * as v from "valibot";
import { Refusal } from "../base/refusal.ts";
import { describeObjection, mainObjection } from "../base/schema.ts";
import { type JobRow, jobFile } from "./records/job.ts";
import type { ActionName, ActionSchemas, Job, JobResult } from "./records/job-schema.ts";
import type { ObstacleSchema } from "./records/result.ts";
import type { Outcome, Work } from "./work.ts";

/** One kind of job. Listings load every definition, so `run` imports heavy code only when it is called. */
export interface Action<Name extends ActionName = ActionName> {
  name: Name;
  /** The fields of its jobs, beyond those that every job may have. */
  spec: v.GenericSchema;
  /** The same for their results. A flow reads a result with this schema's defaults filled in. */
  result: v.GenericSchema;
  /** It can be repeated after a kill at any point. If it throws a Refusal, the job has failed. */
  run(work: Work<Extract<Job, { action: Name }>>): Promise<Outcome<Name>>;
  /** What a list or a page says of a result, where its `summary` is not enough. */
  describe?(result: JobResult<Name>): ResultDescription;

  /** The job runs an agent or code that one wrote, and so needs the sandbox. */
  isConfined?(job: Job<Name>): boolean;
  /** It has nothing to prepare, so one write says both that it runs and that its attempt began. */
  beginsAtOnce?(job: Job<Name>): boolean;
  /** It costs money, so a runner that must give up lets it finish first. */
  isPaid?: boolean;
  /** A worker of a fleet can do it. */
  isPortable?: boolean;
  /** It runs a run of its own with `runChild`. That run shows its own steps, and words its own failure. */
  runsChild?: boolean;
  /** It only waits, so the progress of a run shows it only if it fails. */
  onlyWaits?: boolean;
  /** It is housekeeping, so the progress of a run shows it only if it fails. */
  isInternal?: boolean;
  /** It turns its `code` into its place by itself. */
  placesItself?: boolean;
}

export interface ResultDescription {
  /** One line, in place of the summary. */
  gist?: string;
  /** The job is done, but did not bring about what it was for. */
  isSetback?: boolean;
  obstacle?: v.InferOutput<typeof ObstacleSchema>;
  /** Names to list, by heading. */
  lists?: Record<string, string[]>;
}

export type Actions = ReadonlyMap<string, Action>;

/** The same file adds the action's schemas to `ActionSchemas`, which is where its types come from. */
export function defineAction<Name extends ActionName>(
  action: { name: Name } & NoInfer<Action<Name> & ActionSchemas[Name]>,
): Action {
  return action as unknown as Action;
}

/** A later release may have written a job of another action. It is listed like any other, and fails if it is run. */
export function actionOf(actions: Actions, { id, action: name }: Pick<Job, "id" | "action">): Action {
  const run = (): never => {
    throw new Refusal("unknown-action", `Job ${id} has the action ${name}, which this version lacks.`, {
      hint: "Upgrade Deskmoot.",
    });
  };
  return actions.get(name) ?? { name, spec: v.unknown(), result: v.object({}), run };
}

/** What an edit has left wrong in the fields that are the action's own, if anything. */
export function faultIn(action: Action, job: JobRow): string | undefined {
  // Nothing reads the fields of work that was done outside.
  if (job.outside) return undefined;

  let { issues } = v.safeParse(action.spec, job);
  if (job.state === "done") {
    issues ??= v.safeParse(v.object({ result: action.result }), { result: job.result ?? {} }).issues;
  }
  return issues && describeObjection(mainObjection(issues));
}

/** The one check of a job against its action: before it runs, and before a flow reads its result. */
export function requireValid(action: Action, job: Job): Job {
  const fault = faultIn(action, job);
  if (fault) {
    throw new Refusal("invalid-record", `The record of job ${job.id} is damaged. ${fault}`, {
      hint: `Restore ${jobFile(job.id)} in the Desk from Git, or start the run anew.`,
    });
  }
  if (job.state !== "done" || job.outside) return job;

  const parsed = v.parse(action.result, job.result ?? {}) as object;
  return { ...job, result: { ...job.result, ...parsed } } as Job;
}

/** A damaged result has no description, so that it spoils no listing. */
export function describeResult(action: Action, { result }: Pick<Job, "result">): ResultDescription {
  return result && action.describe && v.is(action.result, result) ? action.describe(result) : {};
}
