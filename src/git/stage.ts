import { existsSync } from "node:fs";
import { join } from "node:path";
import { prefixesOf } from "../base/paths.ts";
import type { Lock } from "../store/lock.ts";
import type { GitOptions } from "./git.ts";
import { git, gitList, nulEnded } from "./git.ts";
import { readGitFile } from "./layout.ts";
import type { Confine } from "./process.ts";
import type { LoosePath } from "./status.ts";
import { declaredSubmodules, isJobsRepository } from "./submodules.ts";

/** Hooks run the branch's code, so they are confined like the job that wrote it. */
export interface HookSandbox {
  /** The Git folder that they see. */
  gitDir: string;
  confine: Confine;
  /** False where it is certain that there is no such hook, which saves starting a sandbox. */
  mayHave(hook: string): Promise<boolean>;
  /** Takes over what a hook staged, and the message as it left it. */
  importJobCommits(lock: Lock): Promise<void>;
}

export interface Messages {
  message: string;
  /** Tried in turn if a hook refuses `message`. */
  otherMessages?: string[];
}

export interface CommitRequest {
  branch: string;
  /** A function is given the loose paths that are not left out, which spares the caller a look of its own. */
  message: string | ((paths: string[]) => Promise<Messages>);
  /** Commits after this one are the agent's own, and may be folded. */
  since: string;
  /** Paths that must never be committed; `dir/` for a folder. */
  leaveOut: string[];
  /** Files that are committed even so. */
  keep?: string[];
  /** The whole environment of the commit hooks. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  hooks?: boolean;
  /** Takes the place of `core.hooksPath`. */
  hooksFolder?: string;
  sandbox?: HookSandbox;
}

/** A request that is being carried out, under the worktree's lock. */
export interface CommitContext extends Omit<CommitRequest, "message">, Messages {
  worktree: string;
  gitDir: string;
  lock: Lock;
  /** Settings that supply whatever part of an identity the user has not set. */
  identity?: string[];
}

const TOOL_OUTPUT = new Set([
  ".DS_Store",
  ".coverage",
  ".eslintcache",
  ".gradle",
  ".hypothesis",
  ".mypy_cache",
  ".next",
  ".nox",
  ".nyc_output",
  ".parcel-cache",
  ".pnpm-store",
  ".pytest_cache",
  ".ruff_cache",
  ".tox",
  ".turbo",
  ".venv",
  "__pycache__",
  "node_modules",
]);

/** Stages all that belongs in the commit. `problems` tells of work that no commit here can hold. */
export async function stageWork(
  context: CommitContext,
  loose: LoosePath[],
): Promise<{ anyStaged: boolean; problems: string[] }> {
  const { worktree, gitDir, lock } = context;
  const leftOut = await leftOutAmong(worktree, pathsOf(loose), context);

  // What a merge has staged comes from the other side, and stays.
  const strays = loose.filter(({ path, staged }) => staged && leftOut.has(path));
  if (strays.length > 0 && !readGitFile(gitDir, "MERGE_HEAD")) {
    await resetPaths(worktree, "HEAD", pathsOf(strays), { lock });
  }

  const problems: string[] = [];
  const work: LoosePath[] = [];
  for (const entry of loose.filter(({ path }) => !leftOut.has(path))) {
    const problem = await problemWith(worktree, entry);
    if (problem) problems.push(problem);
    else work.push(entry);
  }

  const unstaged = pathsOf(work.filter((entry) => entry.unstaged));
  if (unstaged.length > 0) {
    const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    await git(worktree, args, { lock, input: nulEnded(unstaged) });
  }
  return { anyStaged: work.length > 0, problems };
}

function pathsOf(entries: LoosePath[]): string[] {
  return entries.map(({ path }) => path);
}

async function problemWith(worktree: string, { path, submodule }: LoosePath): Promise<string | undefined> {
  if (path.endsWith("/")) return nestedRepository(path.slice(0, -1));
  if (path.includes("\uFFFD") && !existsSync(join(worktree, path))) {
    return `The name of ${path} is not valid UTF-8, so it cannot be committed. Rename the file.`;
  }

  const unpublished = ["rev-list", "-1", "HEAD", "--not", "--remotes", "--tags"];
  const isUnpublished = async (): Promise<boolean> =>
    !isJobsRepository(worktree, path) && (await git(join(worktree, path), unpublished)) !== "";
  if (submodule?.edited || (submodule?.moved && (await isUnpublished()))) {
    return `The submodule ${path} has changes that exist only in this worktree, so the branch cannot hold them. Undo them, or make the change outside the submodule.`;
  }
  return undefined;
}

/** Tells of each of these links to another repository that no submodule accounts for. */
export async function brokenLinks(worktree: string, links: string[]): Promise<string[]> {
  if (links.length === 0) return [];
  const declared = new Set((await declaredSubmodules(worktree)).map(({ path }) => path));
  return links.filter((path) => !declared.has(path)).map(nestedRepository);
}

function nestedRepository(path: string): string {
  return `${path} is a Git repository of its own, so its files cannot be committed. Delete ${path}/.git (and \`git rm --cached\` the folder if it was added), ignore the folder, or make it a submodule.`;
}

/** Which of `paths` must not be committed. Tool output that the repository tracked at `since` is its own. */
export async function leftOutAmong(
  worktree: string,
  paths: string[],
  { leaveOut, keep, since }: Pick<CommitRequest, "leaveOut" | "keep" | "since">,
): Promise<Set<string>> {
  const named = new Set(leaveOut.map((path) => path.replace(/^\.\/|\/$/g, "")));
  const outputs = [...new Set(paths.flatMap((path) => toolOutputAround(path) ?? []))];
  const unwanted = new Set([...named, ...(await absentAt(worktree, since, outputs))]);
  const kept = new Set(keep);
  return new Set(
    paths.filter((path) => !kept.has(path) && prefixesOf(path).some((prefix) => unwanted.has(prefix))),
  );
}

export function isToolOutput(name: string): boolean {
  return TOOL_OUTPUT.has(name) || name.endsWith(".egg-info");
}

function toolOutputAround(path: string): string | undefined {
  const names = path.split("/");
  const depth = names.findIndex(isToolOutput);
  return depth < 0 ? undefined : names.slice(0, depth + 1).join("/");
}

async function absentAt(worktree: string, commit: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = nulEnded(paths.map((path) => `${commit}:${path}`));
  const answers = await git(worktree, ["cat-file", "--batch-check", "-z"], { input });
  return paths.filter((path) => answers.includes(`${commit}:${path} missing\n`));
}

/** Makes the index hold these paths as `commit` does, leaving the files alone. */
export async function resetPaths(
  worktree: string,
  commit: string,
  paths: Iterable<string>,
  options: GitOptions,
): Promise<void> {
  // Not `git reset`, which compares every path with every other.
  const wanted = new Set(paths);
  const entries = await gitList(worktree, ["ls-tree", "-r", "-z", commit]);
  const restored = entries.filter((entry) => wanted.has(entry.slice(entry.indexOf("\t") + 1)));

  const update = (flags: string[], items: Iterable<string>): Promise<string> =>
    git(worktree, ["update-index", "-z", ...flags], { ...options, input: nulEnded(items) });
  await update(["--force-remove", "--stdin"], wanted);
  if (restored.length > 0) await update(["--index-info"], restored);
}
