import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { namesIn } from "../store/files.ts";
import { realPath } from "../store/paths.ts";
import { gitDirAt, readGitFile } from "./layout.ts";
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

async function gitDirsOf(repo: string): Promise<string[]> {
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
    const registration = registrationOf(gitDir);
    const reason = readGitFile(gitDir, "locked");
    if (!registration) {
      if (!reason || reason === UNFINISHED) rmSync(gitDir, { recursive: true, force: true });
    } else if (reason === UNFINISHED || existsSync(join(gitDir, DOOMED))) {
      // One that cannot be removed is in the way of its own job alone, which will say so.
      await demolish(registration).catch(() => {});
    }
  }
}

export async function registrationAt(repo: string, path: string): Promise<WorktreeRegistration | undefined> {
  const wanted = realPath(path);
  return (await gitDirsOf(repo)).map(registrationOf).find((registration) => registration?.path === wanted);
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
  const actual = gitDirAt(path);
  return actual !== undefined && realPath(actual) === realPath(gitDir);
}

/** Whether a worktree can be made here with nothing lost. */
export function isVacant(path: string): boolean {
  return !existsSync(path) || (statSync(path).isDirectory() && readdirSync(path).length === 0);
}

/** Marks it first, so that what a kill leaves is never taken for a whole worktree. */
export async function demolish({ gitDir, path }: WorktreeRegistration): Promise<void> {
  writeFileSync(join(gitDir, DOOMED), "");
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  // Without this file Git overlooks the rest.
  rmSync(join(gitDir, "gitdir"), { force: true });
  rmSync(gitDir, { recursive: true, force: true });
}
