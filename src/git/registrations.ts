import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { realPath } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { namesIn, removeTree } from "../store/files.ts";
import { acquireLock, isLocked, type Lock } from "../store/lock.ts";
import { BUSY, gitDirAt, readGitFile } from "./layout.ts";
import { commonDir } from "./repository.ts";

// Git's records of linked worktrees, read directly: a half-written one makes `git worktree` itself fail.

export interface WorktreeRegistration {
  gitDir: string;
  path: string;
}

/** The reason that a worktree is locked with while it is being made. */
export const UNFINISHED = "deskmoot: unfinished";

/** An empty file, so that a worktree can be removed from a full disk. */
const DOOMED = "deskmoot-removing";

export async function gitDirsOf(repo: string): Promise<string[]> {
  const folder = join(await commonDir(repo), "worktrees");
  return namesIn(folder).map((name) => join(folder, name));
}

function registrationOf(gitDir: string): WorktreeRegistration | undefined {
  const dotGit = readGitFile(gitDir, "gitdir");
  return dotGit ? { gitDir, path: dirname(resolve(gitDir, dotGit)) } : undefined;
}

/** Removes the worktrees that a kill left half made or half removed. The caller holds the repository's lock. */
export async function clearUnfinished(repo: string): Promise<void> {
  for (const gitDir of await gitDirsOf(repo)) {
    if (isBusy({ gitDir })) continue;
    const registration = registrationOf(gitDir);
    const reason = readGitFile(gitDir, "locked");
    if (!registration) {
      if (!reason || reason === UNFINISHED) await removeTree(gitDir);
    } else if (reason === UNFINISHED || existsSync(join(gitDir, DOOMED))) {
      // One that cannot be removed is in the way of its own job alone, which will say so.
      await demolish(registration).catch(() => {});
    }
  }
}

export async function registrationAt(repo: string, path: string): Promise<WorktreeRegistration | undefined> {
  const wanted = realPath(path);
  return (await listRegistrations(repo)).find((registration) => registration.path === wanted);
}

export async function listRegistrations(repo: string): Promise<WorktreeRegistration[]> {
  return (await gitDirsOf(repo)).flatMap((gitDir) => registrationOf(gitDir) ?? []);
}

/** The caller holds the repository's lock, and has seen that the worktree is not busy. */
export function markBusy({ gitDir }: WorktreeRegistration): Promise<Lock> {
  return acquireLock(join(gitDir, BUSY));
}

export function isBusy({ gitDir }: Pick<WorktreeRegistration, "gitDir">): boolean {
  return existsSync(join(gitDir, BUSY)) && isLocked(join(gitDir, BUSY));
}

export function isUnfinished({ gitDir }: WorktreeRegistration): boolean {
  const reason = readGitFile(gitDir, "locked");
  return reason === UNFINISHED || reason === "initializing" || existsSync(join(gitDir, DOOMED));
}

/** Whether a kill left the worktree at `path` half made or half removed. */
export async function isHalfDone(repo: string, path: string): Promise<boolean> {
  const registration = await registrationAt(repo, path);
  return registration !== undefined && isUnfinished(registration);
}

/** Whether the folder still is the worktree that was registered there. */
export function isIntact({ gitDir, path }: WorktreeRegistration): boolean {
  const actual = unlessSystemError(() => gitDirAt(path));
  return actual !== undefined && realPath(actual) === realPath(gitDir);
}

/** Whether a worktree can be made here with nothing lost. */
export function isVacant(path: string): boolean {
  return !existsSync(path) || (statSync(path).isDirectory() && readdirSync(path).length === 0);
}

/** Comes before any deletion, so that what a kill leaves is never taken for a whole worktree. */
export function markForRemoval({ gitDir }: WorktreeRegistration): void {
  writeFileSync(join(gitDir, DOOMED), "");
}

/** The caller holds the repository's lock. */
export async function demolish(registration: WorktreeRegistration): Promise<void> {
  markForRemoval(registration);
  await removeTree(registration.path);
  await unregister(registration);
}

/** The caller holds the repository's lock. */
export async function unregister({ gitDir }: WorktreeRegistration): Promise<void> {
  // Without this file Git overlooks the rest.
  rmSync(join(gitDir, "gitdir"), { force: true });
  await removeTree(gitDir);
}
