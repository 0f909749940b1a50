import { basename, dirname } from "node:path";
import { realPath } from "../../base/paths.ts";
import { hasLiveProcess } from "../../engine/control.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { slotLockFile } from "../../engine/slots.ts";
import { cleanTreesFolder } from "../../engine/workspaces/clean-tree.ts";
import { worktreeLockFile } from "../../engine/workspaces/lease.ts";
import { loosePaths } from "../../engine/workspaces/writer.ts";
import { isLocked, tryLock } from "../../store/lock.ts";
import { dismantle, type Grounds, obstacleIn, revisited } from "./grounds.ts";
import type { Litter } from "./litter.ts";
import { isAtRest, whileAtRest } from "./records.ts";

interface Throwaway {
  path: string;
  missing: boolean;
  lockFile: string;
  /** The job that it was made for. */
  job?: string;
  /** Nothing was set up in it, and nothing should have been written. */
  isReaders?: boolean;
}

/** The worktrees of single jobs that a kill left behind. */
export async function idleThrowaways(grounds: Grounds): Promise<Litter[]> {
  const litter: Litter[] = [];
  for (const throwaway of findThrowaways(grounds)) {
    const kept = isLocked(throwaway.lockFile) ? "it is in use" : await reasonToKeep(grounds, throwaway);
    litter.push({ kind: "worktree", name: throwaway.path, kept, remove: () => remove(grounds, throwaway) });
  }
  return litter;
}

function findThrowaways({ desk, env, project, records, worktrees }: Grounds): Throwaway[] {
  const { repository, worktree_root } = project;
  const clean = cleanTreesFolder(env, { repository, checkout: repository, worktrees: worktree_root });
  const folders = [worktree_root, clean].map(realPath);

  return worktrees.flatMap(({ path, missing }): Throwaway | [] => {
    const name = basename(path);
    if (!folders.includes(dirname(path))) return [];

    // Release 0.1.0 kept a worktree for each check that could run at once.
    const slot = /^\.check-\w+-(\d+)$/.exec(name)?.[1];
    if (slot) return { path, missing, lockFile: slotLockFile(env, "check", Number(slot)) };

    // One whose run is not ours belongs to another Desk.
    const [, purpose, job] = /^\.(review|run)-(.+)$/.exec(name) ?? [];
    if (job === undefined || !records.runs.has(runIdOf(job))) return [];
    return { path, missing, job, isReaders: purpose === "review", lockFile: worktreeLockFile(desk, path) };
  });
}

async function reasonToKeep(grounds: Grounds, throwaway: Throwaway): Promise<string | undefined> {
  const run = throwaway.job && grounds.records.runs.get(runIdOf(throwaway.job));
  if (run && !isAtRest(grounds.desk, run)) return `run ${run.id} is open`;
  return obstacleTo(grounds, throwaway);
}

async function obstacleTo(grounds: Grounds, throwaway: Throwaway): Promise<string | undefined> {
  const { path, missing, job, isReaders } = throwaway;
  if (job && hasLiveProcess(grounds.desk, job)) return "it is in use";

  const obstacle = await obstacleIn(grounds, path);
  if (obstacle || missing || !isReaders) return obstacle;
  return (await loosePaths(path)).length > 0 ? "it holds uncommitted work" : undefined;
}

async function remove(grounds: Grounds, throwaway: Throwaway): Promise<string | undefined> {
  const { path, lockFile, job, isReaders } = throwaway;
  const lease = tryLock(lockFile);
  if (!lease) return "it is in use";

  const work = async (): Promise<string | undefined> =>
    (await obstacleTo(revisited(grounds), throwaway)) ??
    dismantle(grounds, path, lease, isReaders ? [] : undefined);
  try {
    return await (job ? whileAtRest(grounds.desk, runIdOf(job), work) : work());
  } finally {
    lease.release();
  }
}
