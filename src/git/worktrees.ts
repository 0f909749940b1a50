import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isWithin, realPath } from "../base/paths.ts";
import { Refusal } from "../base/refusal.ts";
import { removeTree } from "../store/files.ts";
import type { Lock } from "../store/lock.ts";
import { git, gitFailure, tryGit } from "./git.ts";
import { type IdleCheckouts, removeFiles, writeFiles } from "./idle-checkouts.ts";
import { gitDirAt, readGitFile, worktreeGitDir } from "./layout.ts";
import { removeStaleBranchLock, withRepositoryLock, withWorktreeLock } from "./locks.ts";
import { readSymbolicRef } from "./ref-files.ts";
import type { WorktreeRegistration } from "./registrations.ts";
import {
  deleteWorktree,
  gitDirsOf,
  isBusy,
  isIntact,
  isOrphan,
  isUnfinished,
  isVacant,
  markBusy,
  markForRemoval,
  registrationAt,
  relink,
  setAside,
  UNFINISHED,
  unregisterWorktree,
} from "./registrations.ts";
import { branchTip, commonDir, findRepository } from "./repository.ts";
import { hasSubmodules, updateSubmodules } from "./submodules.ts";
import { branchInUse } from "./worktree-list.ts";

// Says what a worktree was made for, which HEAD no longer does once an agent has switched branches.
const PURPOSE_NOTE = "deskmoot-for";
const DETACHED = "detached HEAD";
const BUSY_POLL_MS = 50;
// Else Git would give the new worktree the user's sparse patterns.
const EVERY_FILE = ["core.sparseCheckout=false"];

/** A worktree whose files this process alone may write or delete, until it releases `busy`. */
interface Claim extends WorktreeRegistration {
  busy: Lock;
}

/** If a worktree of an earlier clone was in the way, `keptAt` is where its files are now. */
export async function ensureBranchWorktree(
  repo: string,
  { path, branch, startAt, idle }: { path: string; branch: string; startAt: string; idle?: IdleCheckouts },
): Promise<{ created: boolean; keptAt?: string }> {
  let isNewBranch = false;
  let keptAt: string | undefined;
  try {
    const claim = await whenIdle(repo, path, async (registration, lock) => {
      if (!registration && isOrphan(path)) keptAt = setAside(path);
      if (await isReusable(registration, path, branch)) return undefined;

      await removeStaleBranchLock(repo, branch);
      isNewBranch = !(await branchTip(repo, branch));
      const flags = isNewBranch ? ["--no-track", "-b", branch] : [];
      return register(repo, { path, purpose: branch, flags, start: isNewBranch ? startAt : branch }, lock);
    });
    if (claim) await checkOut(repo, claim, branch, idle);
    return { created: claim !== undefined, keptAt };
  } catch (error) {
    if (isNewBranch)
      await withRepositoryLock(repo, (lock) => tryGit(repo, ["branch", "-D", "--", branch], { lock }));
    throw error;
  }
}

/**
 * A throwaway worktree, whose lease the caller holds. A whole one is kept with its untracked files, and
 * anything else at `path` is cleared.
 */
export async function ensureDetachedWorktree(
  repo: string,
  { path, commit, idle }: { path: string; commit: string; idle?: IdleCheckouts },
): Promise<{ created: boolean }> {
  const found = await registrationAt(repo, path);
  if (found && !isUnfinished(found) && isIntact(found) && serves(found, DETACHED)) {
    const args = ["checkout", "--quiet", "--force", "--detach", `${commit}^{commit}`, "--"];
    const { status } = await withWorktreeLock(path, (lock) => tryGit(path, args, { lock }));
    if (status === 0) {
      if (hasSubmodules(path)) await withRepositoryLock(repo, (lock) => fillSubmodules(repo, path, lock));
      return { created: false };
    }
  }

  await clearThrowaway(repo, path, idle);
  const claim = await withRepositoryLock(repo, (lock) =>
    register(repo, { path, purpose: DETACHED, flags: ["--detach"], start: commit }, lock),
  );
  await checkOut(repo, claim, DETACHED, idle);
  return { created: true };
}

/** Clears the place of a throwaway worktree, whatever became of its `.git`. The caller holds its lease. */
export async function clearThrowaway(repo: string, path: string, idle?: IdleCheckouts): Promise<void> {
  for (const kept of [repo, await commonDir(repo)]) {
    if (isWithin(realPath(path), realPath(kept))) throw pathTaken(path);
  }
  const claim = await whenIdle(repo, path, async (registration) => {
    if (!registration) return undefined;
    if (isUnfinished(registration) || serves(registration, DETACHED)) return claimForRemoval(registration);
    throw pathTaken(path);
  });
  await (claim ? remove(repo, claim, idle) : removeTree(path));
}

/**
 * Removes it with all that is in it. A worktree of an earlier clone is set aside, since nothing tells what in
 * it was committed. Any other folder that is no linked worktree of `repo` is refused.
 */
export async function removeWorktree(repo: string, path: string, idle?: IdleCheckouts): Promise<void> {
  const claim = await whenIdle(repo, path, async (found) => {
    if (found && (isUnfinished(found) || serves(found, DETACHED) || isIntact(found) || !gitDirAt(path))) {
      return claimForRemoval(found);
    }
    if (isOrphan(path)) setAside(path);
    if (!isVacant(path)) throw pathTaken(path);
    return undefined;
  });
  if (claim) await remove(repo, claim, idle);
}

/** Does nothing when there is no such branch, and refuses one that is checked out. */
export function deleteBranch(repo: string, ...branches: string[]): Promise<void> {
  return withRepositoryLock(repo, async (lock) => {
    const args = ["branch", "-D", "--", ...branches];
    for (const branch of branches) await removeStaleBranchLock(repo, branch);
    const result = await tryGit(repo, args, { lock });
    for (const branch of result.status === 0 ? [] : branches) {
      if (await branchTip(repo, branch)) throw await gitFailure(repo, args, result);
    }
  });
}

/** Runs `work` under the repository's lock, once nobody is checking out or deleting the files at `path`. */
async function whenIdle<T>(
  repo: string,
  path: string,
  work: (registration: WorktreeRegistration | undefined, lock: Lock) => Promise<T>,
): Promise<T> {
  for (;;) {
    const done = await withRepositoryLock(repo, async (lock) => {
      await relink(repo, path);
      const registration = await registrationAt(repo, path);
      return registration && isBusy(registration) ? undefined : { value: await work(registration, lock) };
    });
    if (done) return done.value;
    await sleep(BUSY_POLL_MS);
  }
}

/** Whether the worktree at `path` is whole and serves the branch. If not, this leaves the place free. */
async function isReusable(
  registration: WorktreeRegistration | undefined,
  path: string,
  branch: string,
): Promise<boolean> {
  if (!(registration && isUnfinished(registration)) && !isVacant(path)) {
    if (registration && isIntact(registration)) {
      if (serves(registration, branch)) return true;
      if ((await readSymbolicRef(registration.gitDir)) === `refs/heads/${branch}`) return true;
    }
    throw pathTaken(path);
  }
  if (registration) await deleteWorktree(registration);
  return false;
}

function serves({ gitDir }: WorktreeRegistration, purpose: string): boolean {
  return readGitFile(gitDir, PURPOSE_NOTE) === purpose;
}

/** Makes a worktree that has no files yet. */
async function register(
  repo: string,
  { path, purpose, flags, start }: { path: string; purpose: string; flags: string[]; start: string },
  lock: Lock,
): Promise<Claim> {
  const args = ["worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", UNFINISHED, ...flags];
  try {
    await git(repo, [...args, "--", path, start], { lock, config: EVERY_FILE });
  } catch (error) {
    const halfMade = await registrationAt(repo, path);
    if (halfMade && isUnfinished(halfMade)) await deleteWorktree(halfMade);
    const checkout = String(error).match(/is already (?:checked out|used by worktree) at '(.*)'/)?.[1];
    throw checkout ? branchInUse(purpose, checkout) : error;
  }

  const registration = { path, gitDir: await worktreeGitDir(path) };
  return { ...registration, busy: await markBusy(registration) };
}

async function checkOut(repo: string, claim: Claim, purpose: string, idle?: IdleCheckouts): Promise<void> {
  const { path, gitDir, busy } = claim;
  try {
    await copyGitCryptKeys(repo, gitDir);
    await writeFiles(claim, busy, idle);
    // Submodules are entered in the configuration that all worktrees share.
    if (hasSubmodules(path)) await withRepositoryLock(repo, (lock) => fillSubmodules(repo, path, lock));
    writeFileSync(join(gitDir, PURPOSE_NOTE), purpose);
    rmSync(join(gitDir, "locked"));
  } catch (error) {
    await remove(repo, claim);
    throw error;
  }
  busy.release();
}

const GIT_CRYPT_KEYS = "git-crypt/keys";

/**
 * Unlocking turns on git-crypt's filter for every worktree, but the filter looks for its keys in each one's own
 * Git folder. They are copied, because `git-crypt lock` would delete the user's keys through a link.
 */
async function copyGitCryptKeys(repo: string, gitDir: string): Promise<void> {
  const holders = [gitDirAt(repo) ?? [], await commonDir(repo), await gitDirsOf(repo)].flat();
  const keys = holders.map((holder) => join(holder, GIT_CRYPT_KEYS)).find(existsSync);
  if (keys) cpSync(keys, join(gitDir, GIT_CRYPT_KEYS), { recursive: true, dereference: true });
}

async function claimForRemoval(registration: WorktreeRegistration): Promise<Claim> {
  markForRemoval(registration);
  return { ...registration, busy: await markBusy(registration) };
}

async function remove(repo: string, claim: Claim, idle?: IdleCheckouts): Promise<void> {
  try {
    await removeFiles(claim, idle);
    await withRepositoryLock(repo, () => unregisterWorktree(claim));
  } finally {
    claim.busy.release();
  }
}

async function fillSubmodules(repo: string, worktree: string, lock: Lock): Promise<void> {
  await updateSubmodules(worktree, (await findRepository(repo))?.primary ?? repo, lock);
}

function pathTaken(path: string): Refusal {
  return new Refusal("path-taken", `${path} holds something other than the worktree that belongs there.`, {
    hint: "Move it out of the way, then try again. Nothing was deleted.",
  });
}
