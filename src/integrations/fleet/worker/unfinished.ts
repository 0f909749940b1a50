import { existsSync } from "node:fs";
import { messageOf } from "../../../base/refusal.ts";
import { readJob, runIdOf } from "../../../engine/records/job.ts";
import { readRun } from "../../../engine/records/run.ts";
import { type JobContext, Work } from "../../../engine/work.ts";
import { type Saved, saveLeftOut, saveThrowawayWork } from "../../../engine/workspaces/left-out.ts";
import { withLease } from "../../../engine/workspaces/occupancy.ts";
import { hasWorktree, keepLoose } from "../../../engine/workspaces/writer.ts";
import { keepCommit } from "../../../git/kept-work.ts";
import { branchTip } from "../../../git/repository.ts";
import { namesIn } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { type Keeper, rescueLeftOut } from "./left-out.ts";
import type { Scratch } from "./scratch.ts";

/** How long a stopped job may wait for its own worktree. */
const KEEPING_MS = 30_000;

type Surroundings = Omit<JobContext, "desk" | "signal">;

/**
 * Nobody takes a receipt for a job that was stopped, or whose worker was killed. So what its writer had done gets a
 * ref in this machine's clone. It goes by the delivery's files alone, which another worker may have left.
 */
export async function keepUnfinished(around: Surroundings, scratch: Scratch, keeper: Keeper): Promise<void> {
  const { repository, writer } = scratch.traces() ?? {};
  if (!repository || !writer || !existsSync(repository)) return;

  const { desk, worktree, branch } = scratch;
  const isThere = await hasWorktree(repository, worktree);
  const fault = isThere ? await commitLoose(around, desk, writer.job).catch(messageOf) : undefined;
  if (fault !== undefined) keeper.warn(`The loose work of ${writer.job} could not be committed: ${fault}`);

  const tip = await branchTip(repository, branch);
  if (tip && tip !== writer.head) {
    const ref = await keepCommit(repository, tip);
    keeper.warn(`The work of ${writer.job} so far is kept in ${repository} as ${ref}.`);
  }

  const saved = isThere ? await saveFiles(desk, worktree, fault === undefined) : undefined;
  // The job may have made copies before it was stopped.
  const others = namesIn(desk.local("left-out"))
    .map((name) => desk.local("left-out", name))
    .filter((copy) => copy !== saved?.left_out?.copy)
    .map((copy) => `Files of ${writer.job} that no commit holds are in ${copy}.`);
  const { notices } = rescueLeftOut(desk, keeper, { notices: [saved?.notice ?? [], others].flat() });
  for (const notice of notices) keeper.warn(notice);
}

/** Gives the reason if some of it stays loose. */
async function commitLoose(around: Surroundings, desk: Store, id: string): Promise<string | undefined> {
  const job = readJob(desk, id);
  const { place } = job;
  if (place?.kind !== "branch") return undefined;

  const signal = AbortSignal.timeout(KEEPING_MS);
  const work = new Work({ ...around, desk, signal }, readRun(desk, runIdOf(id)), job);
  return withLease(work, place.worktree, () => keepLoose(work, place));
}

/** Copies what no commit holds, which is every changed file if the commit failed. */
async function saveFiles(desk: Store, worktree: string, isCommitted: boolean): Promise<Saved | undefined> {
  const leftOut = await saveLeftOut(desk, worktree);
  return isCommitted ? leftOut : ((await saveThrowawayWork(desk, worktree, 0)) ?? leftOut);
}
