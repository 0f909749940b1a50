import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../base/names.ts";
import { type Lock, withLock } from "../store/lock.ts";
import { REFTABLE_LOCK, readGitFile, worktreeGitDir } from "./layout.ts";
import { clearUnfinished } from "./registrations.ts";
import { commonDir } from "./repository.ts";

// The lock files are inside the repository's Git folder, so that every Desk on the machine shares them.

type Work<T> = (lock: Lock) => Promise<T>;

/** For making and removing worktrees and branches, where Git races with itself. */
export async function withRepositoryLock<T>(repo: string, work: Work<T>): Promise<T> {
  return withLock(join(await commonDir(repo), "deskmoot", "repository.lock"), async (lock) => {
    await clearUnfinished(repo);
    return work(lock);
  });
}

export async function withBranchLock<T>(repo: string, branch: string, work: Work<T>): Promise<T> {
  return withLock(join(await commonDir(repo), "deskmoot", `branch-${digest(branch, 16)}.lock`), work);
}

/**
 * For a worktree whose lease the caller holds. This waits for any Git that a killed run left working there;
 * after that, a lock file of Git's own can only be stale.
 */
export async function withWorktreeLock<T>(worktree: string, work: Work<T>, signal?: AbortSignal): Promise<T> {
  const gitDir = await worktreeGitDir(worktree);
  const afterClearing: Work<T> = async (lock) => {
    const branch = readGitFile(gitDir, "HEAD")?.match(/^ref: refs\/heads\/(.+)/)?.[1];
    if (branch) await removeStaleBranchLock(worktree, branch);
    for (const name of ["index.lock", "HEAD.lock", "ORIG_HEAD.lock"])
      rmSync(join(gitDir, name), { force: true });
    // The repository's own reftable holds the user's branches too, so its lock may be another Git's.
    if (existsSync(join(gitDir, "commondir"))) rmSync(join(gitDir, REFTABLE_LOCK), { force: true });
    return work(lock);
  };
  return withLock(join(gitDir, "deskmoot.lock"), afterClearing, signal);
}

/** A Git that was killed while it made or moved the branch leaves this file behind. */
export async function removeStaleBranchLock(repo: string, branch: string): Promise<void> {
  if (branch.includes("..")) return;
  const file = join(await commonDir(repo), "refs/heads", `${branch}.lock`);
  if (existsSync(file)) rmSync(file, { force: true });
}
