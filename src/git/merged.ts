import { TASK_TRAILER } from "../base/names.ts";
import { git, gitFailure, gitList, tryGit } from "./git.ts";
import { branchTip, isAncestor, mergeBase, resolveCommit } from "./repository.ts";

/** `commits`: the target's history holds them. `changes`: it holds what they did, as after a squash or rebase. */
type MergedAs = "commits" | "changes";

// Each costs a process. The oldest come first, as a merge mostly follows soon after the fork.
const MOST_COMMITS_TRIED = 500;
const MOST_PATHS_NAMED = 200;
const MOST_COMMITS_NAMED = 5;

/** How the first of `targets` that has all of `head` has it. All are commit ids. */
export async function mergedInto(
  repo: string,
  head: string,
  targets: string[],
): Promise<MergedAs | undefined> {
  for (const target of targets) {
    if (await isAncestor(repo, head, target)) return "commits";
  }
  for (const target of targets) {
    if (await commitTaking(repo, head, target, "any")) return "changes";
  }
  return undefined;
}

/**
 * What `branch` holds of a past that `target` has dropped, by a reset, an amend or a rebase. Only the target's
 * reflog knows that `fork` was once its tip. A commit whose change the target has under another id is no loss.
 */
export async function droppedFrom(
  repo: string,
  target: string,
  branch: string,
): Promise<{ fork: string; commits: string[] } | undefined> {
  const ref = `refs/heads/${target}`;
  const fork = (
    await tryGit(repo, ["merge-base", "--fork-point", ref, `refs/heads/${branch}`])
  ).stdout.trim();
  if (fork === "" || fork === (await branchTip(repo, target))) return undefined;

  const lost = ["--cherry-pick", "--right-only", "--no-merges", `--max-count=${MOST_COMMITS_NAMED}`];
  const format = ["--no-commit-header", "--format=%h %s"];
  const listing = await git(repo, ["rev-list", ...lost, ...format, `${ref}...${fork}`, "--"]);
  return listing === "" ? undefined : { fork, commits: listing.trimEnd().split("\n") };
}

/** The commit on the target's own line that took `head` in, by a merge, a fast-forward or a squash. */
export async function arrivalOf(repo: string, head: string, tip: string): Promise<string | undefined> {
  if (!(await isAncestor(repo, head, tip))) return commitTaking(repo, head, tip, "first");

  const [line, descendants] = await Promise.all([
    git(repo, ["rev-list", "--first-parent", "--parents", `${head}..${tip}`, "--"]),
    git(repo, ["rev-list", "--ancestry-path", `${head}..${tip}`, "--"]),
  ]);
  const holders = new Set(descendants.split("\n").filter(Boolean));
  const [commit = head, parent] =
    line
      .split("\n")
      .map((each) => each.split(" "))
      .findLast(([each = ""]) => holders.has(each)) ?? [];
  return parent === head ? head : commit;
}

/** Too many for a command line narrow nothing. */
export function pathspecsFor(paths: string[]): string[] {
  return paths.length > MOST_PATHS_NAMED ? [] : paths.map((path) => `:(top,literal)${path}`);
}

/** Later work may have rewritten the same lines, so the target's past counts as well as its tip. */
async function commitTaking(
  repo: string,
  head: string,
  target: string,
  which: "first" | "any",
): Promise<string | undefined> {
  const base = await mergeBase(repo, head, target);
  if (base === undefined) return undefined;

  const pathspecs = pathspecsFor(await pathsBetween(repo, base, head));
  const list = ["rev-list", "--no-commit-header", "--format=%H %T"];
  const [tip, past] = await Promise.all([
    git(repo, [...list, "--max-count=1", target, "--"]),
    git(repo, [...list, "--reverse", "--full-history", target, `^${head}`, "--", ...pathspecs]),
  ]);

  const tried = which === "first" ? past + tip : tip + past;
  for (const line of tried.trimEnd().split("\n", MOST_COMMITS_TRIED + 1)) {
    const [commit = "", tree] = line.split(" ");
    if ((await mergedTree(repo, commit, head)) === tree) return commit;
  }
  return undefined;
}

/** Undefined where the two conflict, or share no history. */
async function mergedTree(repo: string, onto: string, head: string): Promise<string | undefined> {
  const args = ["merge-tree", "--write-tree", "--no-messages", onto, head];
  const result = await tryGit(repo, args);
  if (result.status === 0) return result.stdout.trim();
  if (result.status === 1 || result.stderr.includes("unrelated histories")) return undefined;
  throw await gitFailure(repo, args, result);
}

/** As `git revert` words it, with or without `--reference`. */
const REVERTS = /^This reverts commit ([0-9a-f]{7,64})/gm;

interface Logged {
  commit: string;
  message: string;
}

/** The commit that undid the change from `base` to `commit` on the way to `tip`, unless it was made again. */
export async function standingRevert(
  repo: string,
  { base, commit }: { base: string; commit: string },
  tip: string,
): Promise<string | undefined> {
  const paths = await pathsBetween(repo, base, commit);
  const differFromTip = async (from: string): Promise<boolean> => {
    const changed = new Set(await pathsBetween(repo, from, tip));
    return paths.some((path) => changed.has(path));
  };
  if (!(await differFromTip(commit))) return undefined;

  // Work that never came here is missing, not reverted.
  const arrival = await arrivalOf(repo, commit, tip);
  if (!arrival) return undefined;

  const pathspecs = pathspecsFor(paths);
  const later = await commitsOn(repo, `${commit}..${tip}`, pathspecs);
  const revert = revertOf(commit, later) ?? revertOf(arrival, later);

  if (!(await differFromTip(base))) {
    // A revert may be reworded. But a later task that takes the code out again has only done its job.
    const [last] = later;
    return revert ?? (last?.message.includes(`\n${TASK_TRAILER}: `) ? undefined : last?.commit);
  }
  if (!revert) return undefined;

  const [made, since] = await Promise.all([
    patchIds(repo, ["diff-tree", "-r", base, commit], pathspecs),
    patchIds(repo, ["log", "--full-history", "--diff-merges=first-parent", `${revert}..${tip}`], pathspecs),
  ]);
  const isRedone = since.some((again) => again.id === made[0]?.id && !revertOf(again.commit, later));
  return isRedone ? undefined : revert;
}

/** A revert that was itself reverted does not count, and one that reverts that in turn does. */
function revertOf(commit: string, later: Logged[]): string | undefined {
  const reverts = later.filter(({ message }) =>
    [...message.matchAll(REVERTS)].some(([, id = ""]) => commit.startsWith(id)),
  );
  for (const { commit: revert } of reverts) {
    const undoing = later.find(({ message }) =>
      message.includes(`This reverts commit ${revert.slice(0, 7)}`),
    );
    if (!undoing) return revert;
    const again = revertOf(undoing.commit, later);
    if (again) return again;
  }
  return undefined;
}

function pathsBetween(repo: string, from: string, to: string): Promise<string[]> {
  return gitList(repo, ["diff-tree", "-r", "--no-renames", "--name-only", "-z", from, to]);
}

/** Newest first. */
async function commitsOn(repo: string, range: string, pathspecs: string[]): Promise<Logged[]> {
  const walk = ["--full-history", "--topo-order", "--no-show-signature", "-z", "--format=%H%n%B"];
  const entries = await gitList(repo, ["log", ...walk, range, "--", ...pathspecs]);
  return entries.map((message) => ({ commit: message.slice(0, message.indexOf("\n")), message }));
}

/** Without context lines, so that a change is known again among other neighbours. */
async function patchIds(
  repo: string,
  command: string[],
  pathspecs: string[],
): Promise<{ id: string; commit: string }[]> {
  const plain = [
    "--unified=0",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--full-index",
  ];
  const shape = ["--format=commit %H", "--src-prefix=a/", "--dst-prefix=b/"];
  const input = await git(repo, [...command, ...plain, ...shape, "--", ...pathspecs]);
  const lines = (await git(repo, ["patch-id", "--stable"], { input })).split("\n").filter(Boolean);
  return lines.map((line) => line.split(" ")).map(([id = "", commit = ""]) => ({ id, commit }));
}

/** The commits between which a landing's own change lies, if the repository still has them. */
export async function landedRange(
  repo: string,
  { commit, change }: { commit: string; change?: { base: string; commit: string } },
): Promise<{ base: string; commit: string } | undefined> {
  if (change && (await resolveCommit(repo, change.commit))) return change;
  const base = await resolveCommit(repo, `${commit}^`);
  return base ? { base, commit } : undefined;
}
