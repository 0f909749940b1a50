import { existsSync } from "node:fs";
import { messageOf } from "../../../base/refusal.ts";
import { readJob, runIdOf } from "../../../engine/records/job.ts";
import { readRun } from "../../../engine/records/run.ts";
import { type JobContext, Work } from "../../../engine/work.ts";
import { saveLeftOut } from "../../../engine/workspaces/left-out.ts";
import { withLease } from "../../../engine/workspaces/occupancy.ts";
import { hasWorktree, keepLoose } from "../../../engine/workspaces/writer.ts";
import { keepCommit } from "../../../git/kept-work.ts";
import { branchTip } from "../../../git/repository.ts";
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

  if (await hasWorktree(repository, scratch.worktree)) {
    await commitLoose(around, scratch, writer.job, keeper).catch((error: unknown) =>
      keeper.warn(`The loose work of ${writer.job} could not be committed: ${messageOf(error)}`),
    );
  }
  const tip = await branchTip(repository, scratch.branch);
  if (tip && tip !== writer.head) {
    const ref = await keepCommit(repository, tip);
    keeper.warn(`The work of ${writer.job} so far is kept in ${repository} as ${ref}.`);
  }
}

async function commitLoose(
  around: Surroundings,
  { desk }: Scratch,
  id: string,
  keeper: Keeper,
): Promise<void> {
  const job = readJob(desk, id);
  const { place } = job;
  if (place?.kind !== "branch") return;
  const signal = AbortSignal.timeout(KEEPING_MS);
  const work = new Work({ ...around, desk, signal }, readRun(desk, runIdOf(id)), job);

  const saved = await withLease(work, place.worktree, async () => {
    const refusal = await keepLoose(work, place);
    if (refusal !== undefined) keeper.warn(`The loose work of ${id} could not be committed: ${refusal}`);
    return saveLeftOut(desk, place.worktree);
  });
  const { notices } = rescueLeftOut(desk, keeper, { notices: saved ? [saved.notice] : [] });
  for (const notice of notices) keeper.warn(notice);
}
