import { existsSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { commonDir, gitDirAt, readNote } from "./layout.ts";

// Git's records of linked worktrees, read directly: a half-written one makes `git worktree` itself fail.

export interface Registration {
  gitDir: string;
  path: string;
}

/** The reason that a worktree is locked with while it is being made or removed. */
export const UNFINISHED = "deskmoot: unfinished";

async function registrations(repo: string): Promise<Registration[]> {
  const folder = join(await commonDir(repo), "worktrees");
  if (!existsSync(folder)) return [];

  return readdirSync(folder).flatMap((name) => {
    const gitDir = join(folder, name);
    const dotGit = readNote(gitDir, "gitdir");
    return dotGit ? [{ gitDir, path: dirname(resolve(gitDir, dotGit)) }] : [];
  });
}

export async function registrationAt(repo: string, path: string): Promise<Registration | undefined> {
  const wanted = realPath(path);
  return (await registrations(repo)).find((registration) => registration.path === wanted);
}

export function isUnfinished({ gitDir }: Registration): boolean {
  const reason = readNote(gitDir, "locked");
  return reason === UNFINISHED || reason === "initializing";
}

/** Whether a kill left the worktree at `path` half made or half removed. */
export async function isHalfDone(repo: string, path: string): Promise<boolean> {
  const registration = await registrationAt(repo, path);
  return registration !== undefined && isUnfinished(registration);
}

/** Whether the folder still is the worktree that was registered there. */
export function isIntact({ gitDir, path }: Registration): boolean {
  const actual = gitDirAt(path);
  return actual !== undefined && realPath(actual) === realPath(gitDir);
}

/** Whether a worktree can be made here with nothing lost. */
export function isVacant(path: string): boolean {
  return !existsSync(path) || (statSync(path).isDirectory() && readdirSync(path).length === 0);
}

/** Marks it first, so that what a kill leaves is never taken for a whole worktree. */
export async function demolish({ gitDir, path }: Registration): Promise<void> {
  writeFileSync(join(gitDir, "locked"), UNFINISHED);
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  rmSync(gitDir, { recursive: true, force: true });
}

/** Resolves symbolic links as Git does, in a path whose end need not exist. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}
