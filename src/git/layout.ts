import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../base/refusal.ts";
import { readIfThere, tryStat } from "../store/files.ts";

// These read the files that gitrepository-layout(5) describes, which saves a process each time.

/** In a worktree's Git folder. Locked while files are checked out or deleted, without the repository's lock. */
export const BUSY = "deskmoot-busy";

/** In the Git folder of a worktree where a confined program has run. */
export const PRIVATE_FOLDERS = "deskmoot-private";

/** In a Git folder whose refs are a reftable. A linked worktree has one of its own, for its HEAD. */
export const REFTABLE_LIST = "reftable/tables.list";
export const REFTABLE_LOCK = `${REFTABLE_LIST}.lock`;

/** If so, `HEAD` and `refs` are there only for show, and there is no `logs`. */
export function hasReftable(gitDir: string): boolean {
  return existsSync(join(gitDir, "reftable"));
}

/** One of Git's one-line files, or undefined where there is none. */
export function readGitFile(folder: string, name: string): string | undefined {
  return readIfThere(join(folder, name))?.replace(/\r?\n$/, "");
}

/** The Git folder of the worktree whose top is exactly `folder`, never that of a repository around it. */
export function gitDirAt(folder: string): string | undefined {
  const dotGit = join(folder, ".git");
  const stats = tryStat(dotGit);
  if (!stats) return undefined;
  if (stats.isDirectory()) return dotGit;

  const target = readGitFile(folder, ".git")?.match(/^gitdir: (.+)$/s)?.[1];
  return target && resolve(folder, target);
}

export async function worktreeGitDir(worktree: string): Promise<string> {
  const gitDir = gitDirAt(worktree);
  if (gitDir && existsSync(gitDir)) return gitDir;
  throw new Refusal("worktree-missing", `${worktree} is gone, or is no longer a Git worktree.`, {
    hint: "If its repository was moved, repeat the command from inside that. Otherwise `deskmoot doctor` names the remedy.",
  });
}
