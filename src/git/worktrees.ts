import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Lock } from "../store/lock.ts";
import { Refusal } from "../store/refusal.ts";
import { git, gitFailure, tryGit } from "./git.ts";
import { gitDirAt, readGitFile, worktreeGitDir } from "./layout.ts";
import { healBranchLock, withRepositoryLock, withWorktreeLock } from "./locks.ts";
import {
  demolish,
  isIntact,
  isUnfinished,
  isVacant,
  registrationAt,
  UNFINISHED,
  type WorktreeRegistration,
} from "./registrations.ts";
import { branchTip, findRepository } from "./repository.ts";
import { hasSubmodules, updateSubmodules } from "./submodules.ts";
import { branchInUse } from "./worktree-list.ts";

// Says what a worktree was made for, which HEAD no longer does once an agent has switched branches.
const PURPOSE_NOTE = "deskmoot-for";
const DETACHED = "detached HEAD";

export function ensureBranchWorktree(
  repo: string,
  { path, branch, startAt }: { path: string; branch: string; startAt: string },
): Promise<{ created: boolean }> {
  return withRepositoryLock(repo, async (lock) => {
    if (await reusable(repo, path, branch)) return { created: false };

    await healBranchLock(repo, branch);
    if (await branchTip(repo, branch)) {
      await addWorktree(repo, { path, purpose: branch, flags: [], start: branch }, lock);
      return { created: true };
    }

    try {
      const flags = ["--no-track", "-b", branch];
      await addWorktree(repo, { path, purpose: branch, flags, start: startAt }, lock);
    } catch (error) {
      await tryGit(repo, ["branch", "-D", "--", branch], { lock });
      throw error;
    }
    return { created: true };
  });
}

/** The caller holds this worktree's lease. Untracked files in a warm one stay. */
export async function ensureDetachedWorktree(
  repo: string,
  { path, commit }: { path: string; commit: string },
): Promise<{ created: boolean }> {
  const warm = await withRepositoryLock(repo, () => reusable(repo, path, DETACHED));
  if (warm) {
    const args = ["checkout", "--quiet", "--force", "--detach", `${commit}^{commit}`, "--"];
    const { status } = await withWorktreeLock(path, (lock) => tryGit(path, args, { lock }));
    if (status === 0) {
      if (hasSubmodules(path)) await withRepositoryLock(repo, (lock) => fillSubmodules(repo, path, lock));
      return { created: false };
    }
  }

  await withRepositoryLock(repo, async (lock) => {
    if (warm) await demolish(warm);
    await addWorktree(repo, { path, purpose: DETACHED, flags: ["--detach"], start: commit }, lock);
  });
  return { created: true };
}

/** Removes it with all that is in it. A folder that is no linked worktree of `repo` is refused. */
export function removeWorktree(repo: string, path: string): Promise<void> {
  return withRepositoryLock(repo, async () => {
    const registration = await registrationAt(repo, path);
    if (registration && (isUnfinished(registration) || isIntact(registration) || !gitDirAt(path))) {
      return demolish(registration);
    }
    if (!isVacant(path)) throw pathTaken(path);
  });
}

/** Does nothing when there is no such branch, and refuses one that is checked out. */
export function deleteBranch(repo: string, branch: string): Promise<void> {
  return withRepositoryLock(repo, async (lock) => {
    const args = ["branch", "-D", "--", branch];
    await healBranchLock(repo, branch);
    const result = await tryGit(repo, args, { lock });
    if (result.status !== 0 && (await branchTip(repo, branch))) throw await gitFailure(repo, args, result);
  });
}

/** Gives the worktree at `path` if it is whole and serves `purpose`. Otherwise it leaves the place free. */
async function reusable(
  repo: string,
  path: string,
  purpose: string,
): Promise<WorktreeRegistration | undefined> {
  const registration = await registrationAt(repo, path);
  if (!registration) {
    if (!isVacant(path)) throw pathTaken(path);
    return undefined;
  }

  if (!isUnfinished(registration) && !isVacant(path)) {
    if (!serves(registration, purpose)) throw pathTaken(path);
    if (isIntact(registration)) return registration;
    if (purpose !== DETACHED || gitDirAt(path)) throw pathTaken(path);
  }
  await demolish(registration);
  return undefined;
}

function serves({ gitDir }: WorktreeRegistration, purpose: string): boolean {
  return (
    readGitFile(gitDir, PURPOSE_NOTE) === purpose ||
    readGitFile(gitDir, "HEAD") === `ref: refs/heads/${purpose}`
  );
}

async function addWorktree(
  repo: string,
  { path, purpose, flags, start }: { path: string; purpose: string; flags: string[]; start: string },
  lock: Lock,
): Promise<void> {
  const args = ["worktree", "add", "--quiet", "--lock", "--reason", UNFINISHED, ...flags, "--", path, start];
  try {
    // A sparse checkout is the user's view; agents and checks need every file.
    await git(repo, args, { lock, config: ["core.sparseCheckout=false"] });
    if (hasSubmodules(path)) await fillSubmodules(repo, path, lock);
  } catch (error) {
    const halfMade = await registrationAt(repo, path);
    if (halfMade && isUnfinished(halfMade)) await demolish(halfMade);
    const checkout = String(error).match(/is already (?:checked out|used by worktree) at '(.*)'/)?.[1];
    throw checkout ? branchInUse(purpose, checkout) : error;
  }

  const gitDir = await worktreeGitDir(path);
  writeFileSync(join(gitDir, PURPOSE_NOTE), purpose);
  rmSync(join(gitDir, "locked"));
}

async function fillSubmodules(repo: string, worktree: string, lock: Lock): Promise<void> {
  await updateSubmodules(worktree, (await findRepository(repo))?.primary ?? repo, lock);
}

function pathTaken(path: string): Refusal {
  return new Refusal("path-taken", `${path} holds something other than the worktree that belongs there.`, {
    hint: "Move it out of the way, then try again. Nothing was deleted.",
  });
}
