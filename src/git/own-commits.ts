import { commitTree, readAuthorship } from "./authorship.ts";
import { git, gitList } from "./git.ts";
import { treeWithout } from "./range.ts";
import type { CommitContext } from "./stage.ts";
import { leftOutAmong, resetPaths } from "./stage.ts";
import { GITLINK_MODE } from "./submodules.ts";

export interface OwnCommit {
  id: string;
  parents: string[];
  /** For a merge, only what differs from every parent. */
  changes: { path: string; isLink: boolean }[];
}

/** The commits made in this worktree after `since`, newest first. Those that a merge brought in are not. */
async function ownCommits({ worktree, since }: CommitContext): Promise<OwnCommit[]> {
  const format = ["--format=%H %P", "-z", "--raw", "--no-renames", "--ignore-submodules=none", "-c"];
  const items = await gitList(worktree, ["log", "--first-parent", ...format, `${since}..HEAD`, "--"]);

  const commits: OwnCommit[] = [];
  for (let index = 0; index < items.length; index++) {
    const [first = "", ...fields] = (items[index] ?? "").trim().split(" ");
    if (first.startsWith(":")) {
      // There is one colon and one mode for each parent, then the resulting mode.
      const isLink = fields[first.lastIndexOf(":")] === GITLINK_MODE;
      commits.at(-1)?.changes.push({ path: items[++index] ?? "", isLink });
    } else if (first) {
      commits.push({ id: first, parents: fields, changes: [] });
    }
  }
  return commits;
}

/**
 * Replaces the first commit that holds a left-out path, and all after it, with one that holds none.
 * Gives the commits as they are afterwards.
 */
export async function foldLeftOut(context: CommitContext): Promise<OwnCommit[]> {
  const { worktree, message, lock } = context;
  const commits = await ownCommits(context);
  const touched = commits.flatMap(({ changes }) => changes.map(({ path }) => path));
  const leftOut = await leftOutAmong(worktree, touched, context);

  const oldest = commits.findLastIndex(({ changes }) => changes.some(({ path }) => leftOut.has(path)));
  const base = commits[oldest]?.parents[0];
  if (!base) return commits;

  const merged = commits.slice(0, oldest + 1).flatMap(({ parents }) => parents.slice(1));
  const tree = await treeWithout(worktree, { base, commit: "HEAD" }, [...leftOut]);
  const authorship = await readAuthorship(worktree, context.env);
  const folded = await commitTree(
    worktree,
    { tree, parents: [base, ...merged], message },
    authorship,
    context,
  );

  await resetPaths(worktree, base, leftOut, { lock });
  await git(worktree, ["update-ref", "-m", "deskmoot: fold", "HEAD", folded], { lock });
  return ownCommits(context);
}

/**
 * A confined job has no key, so where the user's commits are signed, its own are made again with a signature.
 * Gives the new tip, if there is one.
 */
export async function signOwnCommits(context: CommitContext): Promise<string | undefined> {
  const { worktree, since, env = process.env, signal, lock } = context;
  const authorship = await readAuthorship(worktree, env);
  if (!authorship.signs) return undefined;

  const range = ["--first-parent", "--reverse", `${since}..HEAD`, "--not", "--remotes", "--"];
  let tip: string | undefined;
  for (const id of (await git(worktree, ["rev-list", ...range])).split("\n").slice(0, -1)) {
    const [header = "", ...paragraphs] = (await git(worktree, ["cat-file", "commit", id])).split("\n\n");
    if (!tip && /^gpgsig/m.test(header)) continue;

    const field = (name: string): string[] =>
      header.split("\n").flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
    const [[tree = ""], [parent = "", ...merged]] = [field("tree"), field("parent")];
    const [, name, email, date] = /^(.*?) ?<(.*)> (.*)$/.exec(field("author")[0] ?? "") ?? [];
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    const parents = [tip ?? parent, ...merged].filter(Boolean);
    const commit = { tree, parents, message: paragraphs.join("\n\n") };
    tip = await commitTree(worktree, commit, authorship, { env: { ...env, ...author }, signal });
  }
  if (tip) await git(worktree, ["update-ref", "-m", "deskmoot: sign", "HEAD", tip], { lock });
  return tip;
}
