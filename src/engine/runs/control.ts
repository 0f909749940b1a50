import { now } from "../../base/names.ts";
import { Refusal, unlessSystemError } from "../../base/refusal.ts";
import { endProcess } from "../../process/follow.ts";
import { processState } from "../../process/state.ts";
import { trimOutput } from "../../process/trim.ts";
import { entriesIn } from "../../store/files.ts";
import { isLocked } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { rememberJobSecrets } from "../known-secrets.ts";
import {
  findChildRun,
  isOver,
  jobFolder,
  pendingState,
  readJobs,
  runIdOf,
  updateJob,
} from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import { pausedSinceKill } from "../records/pauses.ts";
import {
  belongsElsewhere,
  endRun,
  findRun,
  isForeign,
  type Run,
  type RunRow,
  requireOwn,
  runLockFile,
  updateRun,
  type Verb,
} from "../records/run.ts";
import { settledJobs } from "../records/subtrees.ts";

export type RunState =
  NonNullable<Run["end"]>["outcome"] | "running" | "interrupted" | "elsewhere" | "queued" | "outside";

export function runState(desk: Store, run: RunRow): RunState {
  if (run.end) return run.end.outcome;
  if (run.outside) return "outside";
  if (run.board) return "queued";
  if (isLocked(runLockFile(desk, run.id))) return "running";
  if (isForeign(desk, run)) return "elsewhere";

  // A runner records the end before it frees the lock, and may have done both since `run` was read.
  return findRun(desk, run.id)?.end?.outcome ?? "interrupted";
}

/** The folders of all the processes that a job has started on this machine. */
export function processFolders(desk: Store, id: string): string[] {
  const entries = entriesIn(jobFolder(desk, id));
  return entries.filter((entry) => entry.isDirectory()).map((entry) => jobFolder(desk, id, entry.name));
}

export function hasLiveProcess(desk: Store, id: string): boolean {
  return processFolders(desk, id).some((folder) => processState(folder) === "alive");
}

/** A cancel reaches no process on another machine, and would free the work to be done a second time. */
function requireStoppable(desk: Store, id: string): void {
  const run = findRun(desk, runIdOf(id));
  if (!run || run.end || run.outside || !isForeign(desk, run)) return;
  throw belongsElsewhere(run, `job cancel ${id}`);
}

/** The record changes first, so that a runner which sees the process end knows why. */
export async function cancelJob(desk: Store, id: string): Promise<Job> {
  requireStoppable(desk, id);
  const job = updateJob(desk, id, (current) => {
    if (current.state === "cancelled") return current;
    if (current.state === "done")
      throw new Refusal("finished", `Job ${id} is done, so there is nothing to cancel.`, {
        hint: `deskmoot job show ${id}`,
      });
    const timed = processFolders(desk, id).length > 0 ? pausedSinceKill(desk, current) : current;
    return { ...timed, state: "cancelled", ended_at: now() };
  });
  const folders = processFolders(desk, id);
  await Promise.all(folders.map(endProcess));
  // Its runner may be gone, and then nobody else finishes its logs.
  rememberJobSecrets(desk, id, process.env);
  for (const folder of folders) unlessSystemError(() => trimOutput(folder));
  await cancelChildRun(desk, id);
  return job;
}

export const CANCELLED_WITH_BACKLOG = "It was cancelled through its backlog.";

/** Ends the run that a job runs as its child, if that is under way. */
export async function cancelChildRun(desk: Store, job: string): Promise<void> {
  const child = findChildRun(desk, job);
  if (child && !child.end) await cancelRun(desk, child.id, CANCELLED_WITH_BACKLOG);
}

/** Ends a run that is open or paused, and all its work. The worktree stays. */
export async function cancelRun(desk: Store, id: string, reason: string): Promise<Run> {
  requireStoppable(desk, id);
  const end = { outcome: "failed", reason } as const;
  updateRun(desk, id, (run) =>
    run.end?.outcome === "paused" ? { ...run, end: { ...run.end, ...end, hint: undefined } } : run,
  );
  const run = endRun(desk, id, end);

  for (const job of readJobs(desk, id)) {
    if (isOver(job)) continue;
    await cancelJob(desk, job.id).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.code === "finished")) throw error;
    });
  }
  return run;
}

/** A failed or cancelled job, given another go. Any other comes back as it is. */
export function retried(job: Job, instructions?: string): Job {
  if (job.state !== "failed" && job.state !== "cancelled") return job;
  return {
    ...job,
    state: pendingState(job),
    started_at: undefined,
    waited_ms: undefined,
    ended_at: undefined,
    failure: undefined,
    claimed: undefined,
    reopened: { after: job.attempts.length, instructions: instructions ?? job.reopened?.instructions },
  };
}

/**
 * Opens a paused or failed run again. `text` answers its question, or goes to the jobs that are retried or
 * approved. Only a run that ended in a pause has asked for approval, so only there is it given.
 */
export function reopenRun(
  desk: Store,
  run: Run,
  text: string | undefined,
  { approve = true, verb }: { approve?: boolean; verb?: Verb } = {},
): Run {
  requireOwn(desk, run);
  releaseJobs(desk, run, text, approve && run.end?.outcome === "paused");
  return answerRun(desk, run.id, { verb, text });
}

function releaseJobs(desk: Store, run: Run, text: string | undefined, approves: boolean): void {
  const jobs = readJobs(desk, run.id);
  const settled = settledJobs(run, jobs);

  for (const { id, state, superseded } of jobs) {
    if (superseded || settled.has(id)) continue;
    if (state === "failed" || state === "cancelled") updateJob(desk, id, (job) => retried(job, text));
    if (state === "paused" && approves) {
      updateJob(desk, id, (job) => ({ ...job, approved: { at: now(), text } }));
    }
  }
}

/** Opens a run again with what a person said to its question, and leaves its jobs as they are. */
export function answerRun(desk: Store, id: string, { verb, text }: { verb?: Verb; text?: string }): Run {
  return updateRun(desk, id, (current) => {
    requireOwn(desk, current);
    const question = current.end?.question;
    const answers = question
      ? [...(current.answers ?? []), { question, verb, text: text ?? "", at: now() }]
      : current.answers;
    return { ...current, ended_at: undefined, end: undefined, answers };
  });
}
