import { existsSync, lstatSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { namesIn, removeTree, tryStat } from "../store/files.ts";
import type { Lock } from "../store/lock.ts";
import { acquireLock, isLocked } from "../store/lock.ts";
import { writeWhole } from "../store/write.ts";
import { git } from "./git.ts";
import { BUSY, gitDirAt, readGitFile } from "./layout.ts";
import { commonDir } from "./repository.ts";
import { declaredSubmodules } from "./submodules.ts";

// Git's records of linked worktrees, read directly: a half-written one makes `git worktree` itself fail.

export interface WorktreeRegistration {
  gitDir: string;
  path: string;
}

/** The reason that a worktree is locked with while it is being made. */
export const UNFINISHED = "deskmoot: unfinished";

/** An empty file, so that a worktree can be removed from a full disk. */
const REMOVING = "deskmoot-removing";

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
    if (isPlainlyWhole(gitDir) || isBusy({ gitDir })) continue;
    const registration = registrationOf(gitDir);
    const reason = readGitFile(gitDir, "locked");
    if (!registration) {
      if (!reason || reason === UNFINISHED) await removeTree(gitDir);
    } else if (reason === UNFINISHED || existsSync(join(gitDir, REMOVING))) {
      // One that cannot be removed is in the way of its own job alone, which will say so.
      await deleteWorktree(registration).catch(() => {});
    }
  }
}

/** It opens no file, since each holder of the repository's lock asks this of every worktree. */
function isPlainlyWhole(gitDir: string): boolean {
  const isMarked = existsSync(`${gitDir}/locked`) || existsSync(`${gitDir}/${REMOVING}`);
  return !isMarked && (tryStat(`${gitDir}/gitdir`)?.size ?? 0) > 0;
}

export async function registrationAt(repo: string, path: string): Promise<WorktreeRegistration | undefined> {
  const wanted = realPath(path);
  // A whole worktree names its own record, which spares reading those of all the others.
  const named = unlessSystemError(() => gitDirAt(path));
  const own = named && registrationOf(join(await commonDir(repo), "worktrees", basename(named)));
  if (own && own.path === wanted) return own;

  return (await listWorktreeRegistrations(repo)).find((registration) => registration.path === wanted);
}

export async function listWorktreeRegistrations(repo: string): Promise<WorktreeRegistration[]> {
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
  return reason === UNFINISHED || reason === "initializing" || existsSync(join(gitDir, REMOVING));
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
  return tryStat(path)?.isDirectory() !== false && namesIn(path).length === 0;
}

/** Comes before any deletion, so that what a kill leaves is never taken for a whole worktree. */
export function markForRemoval({ gitDir }: WorktreeRegistration): void {
  writeFileSync(join(gitDir, REMOVING), "");
}

/** The caller holds the repository's lock. */
export async function deleteWorktree(registration: WorktreeRegistration): Promise<void> {
  markForRemoval(registration);
  await removeTree(registration.path);
  await unregisterWorktree(registration);
}

/** The caller holds the repository's lock. */
export async function unregisterWorktree({ gitDir }: WorktreeRegistration): Promise<void> {
  // Without this file Git overlooks the rest.
  rmSync(join(gitDir, "gitdir"), { force: true });
  await removeTree(gitDir);
}

// A linked worktree names its repository by an absolute path. Moving that, or cloning it anew, orphans the worktree.

/** Whether the folder was a linked worktree, and the Git folder that it names is gone or now serves another. */
export function isOrphan(folder: string): boolean {
  const gitDir = unlessSystemError(() => gitDirAt(folder));
  if (!gitDir || basename(dirname(gitDir)) !== "worktrees") return false;
  if (!existsSync(gitDir)) return true;

  const back = readGitFile(gitDir, "gitdir");
  const served = back && dirname(resolve(gitDir, back));
  return !!served && existsSync(served) && realPath(served) !== realPath(folder);
}

/** The record that the repository still has of an orphan, which shows that it was moved and not cloned anew. */
export async function lostRegistration(
  repo: string,
  folder: string,
): Promise<WorktreeRegistration | undefined> {
  if (!isOrphan(folder)) return undefined;
  const name = basename(gitDirAt(folder) ?? "");
  // The folder may have been moved along with the repository.
  return (await listWorktreeRegistrations(repo)).find(
    ({ gitDir, path }) => basename(gitDir) === name && (path === realPath(folder) || !existsSync(path)),
  );
}

/**
 * Links an orphan to its moved repository again. `git worktree repair` would skip its submodules, and in a copy
 * of a repository it takes over the worktrees of the original. The caller holds the repository's lock.
 */
export async function relink(repo: string, folder: string): Promise<void> {
  const registration = await lostRegistration(repo, folder);
  if (!registration) return;

  const gitDir = realPath(registration.gitDir);
  await relinkSubmodules(realPath(folder), gitDir);
  writeWhole(join(gitDir, "gitdir"), `${join(realPath(folder), ".git")}\n`);
  // Last, so that after a kill it is still an orphan and all is done again.
  writeWhole(join(folder, ".git"), `gitdir: ${gitDir}\n`);
}

async function relinkSubmodules(worktree: string, gitDir: string): Promise<void> {
  for (const { name, path } of await declaredSubmodules(worktree)) {
    const [folder, moduleDir] = [join(worktree, path), join(gitDir, "modules", name)];
    // An agent can write `.gitmodules`, and so name any folder.
    const isInside =
      realPath(folder).startsWith(`${worktree}/`) && moduleDir.startsWith(`${gitDir}/modules/`);
    if (!isInside || !tryStat(join(folder, ".git"), lstatSync)?.isFile() || !existsSync(moduleDir)) continue;

    await git("/", ["config", "--file", join(moduleDir, "config"), "core.worktree", folder]);
    writeWhole(join(folder, ".git"), `gitdir: ${moduleDir}\n`);
    await relinkSubmodules(folder, moduleDir);
  }
}

/** Frees an orphan's place and keeps every file of it. Gives the folder's new path. */
export function setAside(folder: string): string {
  for (let number = 1; ; number++) {
    const keptAt = `${folder}.orphaned-${number}`;
    if (existsSync(keptAt)) continue;
    renameSync(folder, keptAt);
    return keptAt;
  }
}
