import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal, systemCode } from "../store/refusal.ts";
import { gitLine } from "./git.ts";

// These read the files that gitrepository-layout(5) describes, which saves a process each time.

/** One of Git's one-line files, or undefined where there is none. */
export function readNote(folder: string, name: string): string | undefined {
  try {
    return readFileSync(join(folder, name), "utf8").replace(/\r?\n$/, "");
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The Git folder of the worktree whose top is exactly `folder`, never that of a repository around it. */
export function gitDirAt(folder: string): string | undefined {
  const dotGit = join(folder, ".git");
  if (!existsSync(dotGit)) return undefined;
  if (statSync(dotGit).isDirectory()) return dotGit;

  const target = readNote(folder, ".git")?.match(/^gitdir: (.+)$/s)?.[1];
  return target && resolve(folder, target);
}

export async function worktreeGitDir(worktree: string): Promise<string> {
  const gitDir = gitDirAt(worktree);
  if (gitDir && existsSync(gitDir)) return gitDir;
  throw new Refusal("worktree-missing", `${worktree} is gone, or is no longer a Git worktree.`);
}

export async function commonDir(repo: string): Promise<string> {
  const gitDir = gitDirAt(repo);
  if (gitDir && existsSync(gitDir)) return resolve(gitDir, readNote(gitDir, "commondir") ?? ".");
  return resolve(repo, await gitLine(repo, ["rev-parse", "--git-common-dir"]));
}
