import { existsSync, readdirSync } from "node:fs";
import { now } from "../base/names.ts";
import { Refusal, unlessSystemError } from "../base/refusal.ts";
import { endProcess } from "../process/follow.ts";
import { rememberJobSecrets } from "../process/known-secrets.ts";
import { processState } from "../process/state.ts";
import { trimOutput } from "../process/trim.ts";
import { isLocked } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { findChildRoot } from "./records/child-run.ts";
import { isOver, jobFolder, pendingState, readJobs, rootOf, updateJob } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import { belongsElsewhere, isForeign, requireOwn } from "./records/ownership.ts";
import {
  endRoot,
  findRoot,
  type Root,
  type RootRow,
  rootLockFile,
  updateRoot,
  type Verb,
} from "./records/run.ts";
import { settledJobs } from "./records/settled.ts";

export type RootState =
  NonNullable<Root["end"]>["outcome"] | "running" | "interrupted" | "elsewhere" | "queued" | "outside";

export function rootState(desk: Store, root: RootRow): RootState {
  if (root.end) return root.end.outcome;
  if (root.outside) return "outside";
  if (root.board) return "queued";
  if (isLocked(rootLockFile(desk, root.id))) return "running";
  if (isForeign(desk, root)) return "elsewhere";

  // A runner records the end before it frees the lock, and may have done both since `root` was read.
  return findRoot(desk, root.id)?.end?.outcome ?? "interrupted";
}

/** The folders of all the processes that a job has started on this machine. */
export function processFolders(desk: Store, id: string): string[] {
  const folder = jobFolder(desk, id);
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map((entry) => jobFolder(desk, id, entry.name));
}

export function hasLiveProcess(desk: Store, id: string): boolean {
  return processFolders(desk, id).some((folder) => processState(folder) === "alive");
}

/** A cancel reaches no process on another machine, and would free the work to be done a second time. */
function requireStoppable(desk: Store, id: string): void {
  const root = findRoot(desk, rootOf(id));
  if (!root || root.end || root.outside || !isForeign(desk, root)) return;
  throw belongsElsewhere(root, `job cancel ${id}`);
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
    return { ...current, state: "cancelled", ended_at: now() };
  });
  const folders = processFolders(desk, id);
  await Promise.all(folders.map(endProcess));
  // Its runner may be gone, and then nobody else finishes its logs.
  rememberJobSecrets(desk, id, process.env);
  for (const folder of folders) unlessSystemError(() => trimOutput(folder));
  if (job.action === "deliver") await cancelChildRoot(desk, id);
  return job;
}

export const CANCELLED_WITH_BACKLOG = "It was cancelled through its backlog.";

/** Ends the run that a `deliver` job conducts, if that is under way. */
export async function cancelChildRoot(desk: Store, job: string): Promise<void> {
  const child = findChildRoot(desk, job);
  if (child && !child.end) await cancelRoot(desk, child.id, CANCELLED_WITH_BACKLOG);
}

/** Ends a root that is open or paused, and all its work. The worktree stays. */
export async function cancelRoot(desk: Store, id: string, reason: string): Promise<Root> {
  requireStoppable(desk, id);
  const end = { outcome: "failed", reason } as const;
  updateRoot(desk, id, (root) =>
    root.end?.outcome === "paused" ? { ...root, end: { ...root.end, ...end, hint: undefined } } : root,
  );
  const root = endRoot(desk, id, end);

  for (const job of readJobs(desk, id)) {
    if (isOver(job)) continue;
    await cancelJob(desk, job.id).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.code === "finished")) throw error;
    });
  }
  return root;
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
 * Opens a paused or failed root again. `text` answers its question, or goes to the jobs that are retried or
 * approved. Only a root that ended in a pause has asked for approval, so only there is it given.
 */
export function reopenRoot(
  desk: Store,
  root: Root,
  text: string | undefined,
  { approve = true, verb }: { approve?: boolean; verb?: Verb } = {},
): Root {
  requireOwn(desk, root);
  releaseJobs(desk, root, text, approve && root.end?.outcome === "paused");
  return answerRoot(desk, root.id, { verb, text });
}

function releaseJobs(desk: Store, root: Root, text: string | undefined, approves: boolean): void {
  const jobs = readJobs(desk, root.id);
  const settled = settledJobs(root, jobs);

  for (const { id, state, superseded } of jobs) {
    if (superseded || settled.has(id)) continue;
    if (state === "failed" || state === "cancelled") updateJob(desk, id, (job) => retried(job, text));
    if (state === "paused" && approves) {
      updateJob(desk, id, (job) => ({ ...job, approved: { at: now(), text } }));
    }
  }
}

/** Opens a root again with what a person said to its question, and leaves its jobs as they are. */
export function answerRoot(desk: Store, id: string, { verb, text }: { verb?: Verb; text?: string }): Root {
  return updateRoot(desk, id, (current) => {
    requireOwn(desk, current);
    const question = current.end?.question;
    const answers = question
      ? [...(current.answers ?? []), { question, verb, text: text ?? "", at: now() }]
      : current.answers;
    return { ...current, ended_at: undefined, end: undefined, answers };
  });
}
