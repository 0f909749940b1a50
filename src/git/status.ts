import { lstatSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { tryStat } from "../store/files.ts";
import { git, gitList, nulEnded } from "./git.ts";
import { worktreeGitDir } from "./layout.ts";
import { withBranchLock, withWorktreeLock } from "./locks.ts";
import { declaredSubmodules, ownGitDir, wasConfined } from "./submodules.ts";

export interface LoosePath {
  /** Ends in a slash for an untracked repository inside this one. */
  path: string;
  staged: boolean;
  unstaged: boolean;
  conflicted: boolean;
  untracked?: boolean;
  submodule?: { moved: boolean; edited: boolean };
}

export interface Status {
  branch: string | undefined;
  head: string;
  loose: LoosePath[];
}

// For each kind of line in porcelain v2, how many fields stand before the path.
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

export async function readStatus(worktree: string): Promise<Status> {
  return statusOf(worktree, await worktreeGitDir(worktree));
}

/** `location` is given for a submodule, whose `.git` a job at work could replace at any moment. */
async function statusOf(worktree: string, gitDir: string, location: string[] = []): Promise<Status> {
  // To see edits, Git would run in every nested repository, with the config that a job gave it.
  const isGuarded = wasConfined(gitDir);
  const lines = await gitList(worktree, [
    ...location,
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    `--ignore-submodules=${isGuarded ? "dirty" : "none"}`,
  ]);

  const loose = lines.filter((line) => !line.startsWith("#")).map(parseLoosePath);
  for (const path of isGuarded ? await editedSubmodules(worktree, gitDir) : []) {
    const entry = loose.find((each) => each.path === path);
    const edited = { unstaged: true, submodule: { moved: entry?.submodule?.moved ?? false, edited: true } };
    if (entry) Object.assign(entry, edited);
    else loose.push({ path, staged: false, conflicted: false, ...edited });
  }

  const header = (name: string): string =>
    lines.find((line) => line.startsWith(`# branch.${name} `))?.split(" ")[2] ?? "";
  const branch = header("head");
  return {
    branch: branch === "(detached)" ? undefined : branch,
    head: header("oid"),
    loose,
  };
}

async function editedSubmodules(worktree: string, gitDir: string): Promise<string[]> {
  const edited: string[] = [];
  for (const { path } of await declaredSubmodules(worktree)) {
    const folder = join(worktree, path);
    const own = ownGitDir(worktree, gitDir, path);
    if (own) {
      const { loose } = await statusOf(folder, own, [`--git-dir=${own}`, "--work-tree=."]);
      if (loose.some(({ untracked }) => !untracked)) edited.push(path);
    } else if (tryStat(join(folder, ".git"))?.isDirectory()) {
      edited.push(path);
    }
  }
  return edited;
}

function parseLoosePath(line: string): LoosePath {
  const fields = line.split(" ");
  const [kind = "", change = "", submodule = ""] = fields;
  const path = fields.slice(FIELDS_BEFORE_PATH[kind]).join(" ");
  if (kind === "?") return { path, staged: false, unstaged: true, conflicted: false, untracked: true };

  return {
    path,
    staged: change[0] !== ".",
    unstaged: change[1] !== ".",
    conflicted: kind === "u",
    submodule:
      submodule[0] === "S" ? { moved: submodule[1] === "C", edited: submodule[2] === "M" } : undefined,
  };
}

/** Changes to tracked files, and untracked files that are not ignored. */
export async function uncommittedPaths(worktree: string): Promise<string[]> {
  const { loose } = await readStatus(worktree);
  return [...new Set(loose.map(({ path }) => path))];
}

export interface Fingerprint {
  head: string;
  /** One for each uncommitted path. It changes whenever that file is written again. */
  stamps: Record<string, string>;
}

export async function checkoutFingerprint(checkout: string): Promise<Fingerprint> {
  const first = await readStatus(checkout);
  // In mid-landing, the files that it has written look uncommitted.
  const { head, loose } =
    first.branch && first.loose.length > 0
      ? await withBranchLock(checkout, first.branch, () => readStatus(checkout))
      : first;
  return { head, stamps: Object.fromEntries(loose.map(({ path }) => [path, stampOf(join(checkout, path))])) };
}

function stampOf(file: string): string {
  const stats = unlessSystemError(() => lstatSync(file, { bigint: true }));
  return stats ? `${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}` : "absent";
}

/** All that Git does not track, ignored or not. A folder with nothing tracked in it is given as `dir/`. */
export async function untrackedPaths(
  worktree: string,
  { pathspecs = [], emptyFolders = true }: { pathspecs?: string[]; emptyFolders?: boolean } = {},
): Promise<string[]> {
  await worktreeGitDir(worktree);
  const folders = emptyFolders ? ["--directory"] : ["--directory", "--no-empty-directory"];
  return gitList(worktree, ["ls-files", "--others", ...folders, "-z", "--", ...pathspecs]);
}

/** Puts these files back as HEAD has them. Only for a worktree whose lease the caller holds. */
export async function restoreFiles(worktree: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;

  const args = ["restore", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"];
  const input = nulEnded(paths.map((path) => `:(literal)${path}`));
  await withWorktreeLock(worktree, (lock) => git(worktree, args, { lock, input }));
}
