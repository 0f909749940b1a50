import { now } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import { endProcess } from "../process/follow.ts";
import { readGrants } from "../process/sandbox/grants.ts";
import { findSandboxFault, noSandbox } from "../process/sandbox/probe.ts";
import { actionOf, requireValid } from "./action.ts";
import { processFolders } from "./control.ts";
import { failureFrom } from "./records/attempt.ts";
import { isOver } from "./records/job.ts";
import type { Job, JobRecord } from "./records/job-schema.ts";
import type { Run } from "./records/run.ts";
import { loadActions } from "./registry.ts";
import { asObstacle, retryTransient } from "./transient-errors.ts";
import { trimAttempts } from "./trim-attempts.ts";
import { watchingForChanges } from "./unconfined/watch.ts";
import { asRunning, failed, type JobContext, type Outcome, Work, withAttemptEnded } from "./work.ts";
import { dropUnusedBranch, resolveCode, withCodePassedOn } from "./workspaces/code.ts";

type Perform = (work: Work) => Promise<Outcome>;

/**
 * Runs a job and records how it ended. An interrupted job is ready again.
 * With `elsewhere`, that takes the place of the action's own `run`, as when a fleet does the job.
 */
export async function execute(
  jobContext: JobContext,
  run: Run,
  ready: Job,
  elsewhere?: Perform,
): Promise<Job> {
  const action = actionOf(await loadActions(jobContext.context.registry), ready);
  const work = new Work(jobContext, run, ready);
  // A job that was cancelled meanwhile stays cancelled.
  const advance = (change: (job: Job) => JobRecord): void =>
    work.update((job) => (isOver(job) ? job : change(job)));

  if (!action.beginsAtOnce?.(ready)) advance(asRunning);
  if (isOver(work.job)) return work.job;
  jobContext.reporter.started(work.job, action);
  for (const notice of work.job.notices ?? []) jobContext.reporter.notice(notice);

  try {
    const { result: own, attempt } = await retryTransient(work, async () => {
      await endLeftovers(work);
      requireValid(action, work.job);
      if (!action.placesItself) await resolveCode(work);

      const perform = elsewhere ?? action.run;
      const outcome = await (action.isConfined?.(work.job) ? guarded(work, perform) : perform(work));
      await dropUnusedBranch(work, outcome.result);
      return outcome;
    });
    const result = withCodePassedOn(work.job, own);
    // A result may come from another machine, and one that no flow could read must not count as done.
    requireValid(action, { ...work.job, state: "done", result } as Job);
    advance((job) => ({ ...withAttemptEnded(job, attempt), state: "done", ended_at: now(), result }));
  } catch (error) {
    const obstacle = asObstacle(error, work.job.board ? undefined : work.run.id);
    if (work.signal.aborted) {
      advance((job) => ({ ...job, state: "ready" }));
    } else if (obstacle) {
      throw obstacle;
    } else if (error instanceof Refusal) {
      advance((job) => failed(job, failureFrom(error)));
    } else {
      throw error;
    }
  }

  trimAttempts(work);
  jobContext.reporter.ended(work.job, action);
  return work.job;
}

/** An agent or its code runs only in a sandbox that is proven, or else is watched. */
async function guarded(work: Work, perform: Perform): Promise<Outcome> {
  const { desk, env, run } = work;
  if (!readGrants({ desk, env, project: run.project })) return watchingForChanges(work, perform);

  const fault = await findSandboxFault(env);
  if (fault) throw noSandbox(fault);
  return perform(work);
}

/** Only an open attempt is worth adopting. A `setup` that outlived its runner counts for nothing. */
async function endLeftovers(work: Work): Promise<void> {
  const adoptable = work.openAttempt && work.folder;
  const leftovers = processFolders(work.desk, work.job.id).filter((folder) => folder !== adoptable);
  await Promise.all(leftovers.map(endProcess));
}
