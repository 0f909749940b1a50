import { TASK_TRAILER } from "../base/names.ts";
import { git, gitList } from "./git.ts";

export interface LoggedCommit {
  commit: string;
  at: string;
  author: string;
  subject: string;
  /** Each `diff` is the hunks of a unified diff. A merge's is against its first parent. */
  changes: { file: string; diff: string }[];
}

const LITERAL = "--literal-pathspecs";
const PLAIN_DIFF = ["--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"];

/** What was committed or undone on the way from one commit to the other, other than by a landing. */
export function changedByHand(cwd: string, from: string, to: string): Promise<string[]> {
  const walk = ["--first-parent", "--invert-grep", `--grep=^${TASK_TRAILER}: `, `${from}...${to}`];
  const names = ["--format=", "--name-only", "--no-renames", "--no-show-signature", "-z"];
  return gitList(cwd, ["log", ...names, ...walk, "--"]);
}

/** Newest first, with both sides of every merge. A merge itself counts only where it made a new version. */
export async function logOfPaths(cwd: string, paths: string[], limit: number): Promise<LoggedCommit[]> {
  const walk = ["rev-list", "--full-history", "--simplify-merges", "--date-order"];
  const format = ["--no-commit-header", "--format=%H%x00%at%x00%an%x00%s"];
  const listing = await git(cwd, [LITERAL, ...walk, ...format, "HEAD", "--", ...paths]);

  const commits: LoggedCommit[] = [];
  for (const line of listing.split("\n").filter(Boolean)) {
    const [commit = "", seconds, author = "", subject = ""] = line.split("\0");
    const changes = await changesOf(cwd, commit, paths);
    const at = new Date(Number(seconds) * 1000).toISOString();
    if (changes.length > 0) commits.push({ commit, at, author, subject, changes });
    if (commits.length === limit) break;
  }
  return commits;
}

async function changesOf(cwd: string, commit: string, paths: string[]): Promise<LoggedCommit["changes"]> {
  const show = [LITERAL, "-c", "log.showRoot=true", "show", "--format=", ...PLAIN_DIFF];
  const files = await gitList(cwd, [...show, "--cc", "--name-only", "-z", commit, "--", ...paths]);
  if (files.length === 0) return [];

  const asPatch = ["--diff-merges=first-parent", "--unified=2", "--no-prefix"];
  const patch = await git(cwd, [...show, ...asPatch, commit, "--", ...files]);
  return patch
    .split(/(?<=^|\n)diff --git /)
    .slice(1)
    .map((section) => {
      // The heading names the file twice.
      const heading = section.slice(0, section.indexOf("\n"));
      const hunks = section.indexOf("\n@@");
      return {
        file: heading.slice(0, (heading.length - 1) / 2),
        diff: hunks < 0 ? "" : section.slice(hunks + 1, -1),
      };
    });
}

export async function wasEverCommitted(cwd: string, paths: string[]): Promise<boolean> {
  return (
    (await git(cwd, [LITERAL, "rev-list", "--full-history", "--max-count=1", "HEAD", "--", ...paths])) !== ""
  );
}

export async function hasLooseChanges(cwd: string, paths: string[]): Promise<boolean> {
  return (
    (await git(cwd, [LITERAL, "status", "--porcelain", "--untracked-files=normal", "--", ...paths])) !== ""
  );
}
