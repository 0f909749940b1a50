import { prefixesOf } from "../base/paths.ts";
import { type GitOptions, git, gitList, nulEnded } from "./git.ts";
import type { CommitRequest } from "./writing.ts";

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

/** Which of `paths` must not be committed. Tool output that the repository tracked at `since` is its own. */
export async function leftOutAmong(
  worktree: string,
  paths: string[],
  { leaveOut, keep, since }: Pick<CommitRequest, "leaveOut" | "keep" | "since">,
): Promise<Set<string>> {
  const named = new Set(leaveOut.map((path) => path.replace(/^\.\/|\/$/g, "")));
  const roots = [...new Set(paths.flatMap((path) => toolOutputRoot(path) ?? []))];
  const unwanted = new Set([...named, ...(await absentAt(worktree, since, roots))]);
  const kept = new Set(keep);
  return new Set(
    paths.filter((path) => !kept.has(path) && prefixesOf(path).some((prefix) => unwanted.has(prefix))),
  );
}

export function isToolOutput(name: string): boolean {
  return TOOL_OUTPUT.has(name) || name.endsWith(".egg-info");
}

function toolOutputRoot(path: string): string | undefined {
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
