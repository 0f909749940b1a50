import { rmSync } from "node:fs";
import { join } from "node:path";
import { now } from "../../base/names.ts";
import { Refusal, unlessSystemError } from "../../base/refusal.ts";
import { endProcess } from "../../process/follow.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import { findSandboxFault, noSandbox } from "../../process/sandbox/probe.ts";
import { maskOutput, trimOutput } from "../../process/trim.ts";
import { actionOf, requireValid } from "../action.ts";
import { ATTACHMENTS_FOLDER } from "../agent-jobs/attachments.ts";
import { LONG_PROMPT_FILE } from "../agent-jobs/prompt.ts";
import { watchingForChanges } from "../programs/unconfined.ts";
import { isPassedOn } from "../records/answers.ts";
import { attemptFolder, isOver } from "../records/job.ts";
import type { Job, JobRecord } from "../records/job-schema.ts";
import { pausedFrom, pausedSinceKill, unpaused } from "../records/pauses.ts";
import { failureFrom } from "../records/result.ts";
import type { Run } from "../records/run.ts";
import { loadActions } from "../registry.ts";
import { processFolders } from "../runs/control.ts";
import type { JobContext, Outcome } from "../work.ts";
import { asObstacle, asRunning, failed, retryTransient, Work, withAttemptEnded } from "../work.ts";
import { dropUnusedBranch, resolveCode, withCodePassedOn } from "../workspaces/code.ts";

const LARGEST_PROMPT_BYTES = 128 * 1024;

/** The output of an attempt that has ended is never read again, nor are the prompts of a job that is done. */
function trimAttempts(work: Work): void {
  const { id, state, attempts, result } = work.job;
  const needsWhole = result?.whole_bytes !== undefined && isPassedOn(work, result.whole_bytes);

  // On a full disk the log stays as it is, and so does the job.
  unlessSystemError(() => {
    for (const [index, { ended_at }] of attempts.entries()) {
      const folder = attemptFolder(work.desk, id, index + 1);
      if (state !== "done" && ended_at === undefined) {
        maskOutput(folder);
        continue;
      }

      rmSync(join(folder, ATTACHMENTS_FOLDER), { recursive: true, force: true });
      const isTheAnswer = needsWhole && index === attempts.length - 1;
      trimOutput(folder, {
        ...(isTheAnswer && { stdout: Number.POSITIVE_INFINITY }),
        ...(state === "done" && { input: LARGEST_PROMPT_BYTES, [LONG_PROMPT_FILE]: LARGEST_PROMPT_BYTES }),
      });
    }
  });
}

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

  // A fleet's worker goes on without this runner.
  const found = elsewhere ? ready : pausedSinceKill(work.desk, ready);
  if (found.pauses) advance((job) => unpaused({ ...job, pauses: found.pauses }));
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
      advance((job) => pausedFrom({ ...job, state: "ready" }));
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
