import { Refusal } from "../base/refusal.ts";
import { firstFew } from "../base/wording.ts";
import type { Lock } from "../store/lock.ts";
import { git, gitFailure, gitLine, tryGit } from "./git.ts";
import { forgetMerge, noteMerge, undoHalfMerge } from "./half-merge.ts";
import { gitDirAt, readGitFile } from "./layout.ts";
import { removeStaleBranchLock, withBranchLock, withRepositoryLock, withWorktreeLock } from "./locks.ts";
import { plainMergeSettings } from "./merge.ts";
import { hasMark } from "./ref-files.ts";
import { branchTip, isAncestor } from "./repository.ts";
import type { Worktree } from "./worktree-list.ts";
import { branchInUse, checkoutOf, listWorktrees } from "./worktree-list.ts";

type MoveResult =
  { outcome: "moved" } | { outcome: "stale" } | { outcome: "blocked"; reason: string; checkout: string };

interface Move {
  branch: string;
  from: string;
  to: string;
  /** Called at the last moment, under the lock. If it throws, nothing moves. */
  guard: () => void | Promise<void>;
}

const MOST_FILES_NAMED = 20;

const OPERATIONS = {
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  "rebase-apply/applying": "git am",
};

/** Moves the branch from `from` to `to`, and with it the index and files of the worktree that has it out. */
export function moveBranch(repo: string, move: Move): Promise<MoveResult> {
  return withBranchLock(repo, move.branch, async (lock) => {
    const worktrees = (await listWorktrees(repo)).filter(({ missing }) => !missing);
    const [checkout, another] = worktrees.filter(({ branch }) => branch === move.branch);

    if (checkout) await undoHalfMerge(checkout.path, lock);

    const overtaken = await outcomeAt(repo, checkout?.head ?? (await branchTip(repo, move.branch)), move);
    if (overtaken) return overtaken;

    for (const worktree of worktrees) {
      const operation = await operationOn(worktree, move.branch);
      if (operation) return blocked(worktree, `A ${operation} is in progress on ${move.branch}.`);
    }
    if (another) return blocked(another, `${move.branch} is checked out in more than one worktree.`);

    await move.guard();
    return checkout ? fastForward(checkout, move, lock) : updateRef(repo, move, lock);
  });
}

/** Undefined while the branch is still where the move starts. */
async function outcomeAt(repo: string, tip: string | undefined, move: Move): Promise<MoveResult | undefined> {
  if (tip === move.to) return { outcome: "moved" };
  if (tip === move.from) return undefined;
  return tip && (await isAncestor(repo, move.to, tip)) ? { outcome: "moved" } : { outcome: "stale" };
}

async function operationOn(worktree: Worktree, branch: string): Promise<string | undefined> {
  const gitDir = gitDirAt(worktree.path);
  if (!gitDir) return undefined;

  // These two detach HEAD, so the branch does not look checked out.
  const rebased =
    readGitFile(gitDir, "rebase-merge/head-name") ?? readGitFile(gitDir, "rebase-apply/head-name");
  if (rebased === `refs/heads/${branch}`) return "rebase";
  if (readGitFile(gitDir, "BISECT_START") === branch) return "bisect";

  if (worktree.branch !== branch) return undefined;
  for (const [mark, operation] of Object.entries(OPERATIONS)) {
    if (await hasMark(gitDir, mark)) return operation;
  }
  return undefined;
}

async function fastForward(checkout: Worktree, move: Move, lock: Lock): Promise<MoveResult> {
  const args = ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", move.to];
  await noteMerge(checkout.path, move.from, move.to);
  const result = await tryGit(checkout.path, args, { lock, config: plainMergeSettings(move.branch) });

  // Git looks for files in its way before it writes any.
  const inTheWay = filesInTheWay(result.stderr);
  await (result.status === 0 || inTheWay ? forgetMerge(checkout.path) : undoHalfMerge(checkout.path, lock));
  if (result.status === 0) return { outcome: "moved" };

  const overtaken = await outcomeAt(checkout.path, await branchTip(checkout.path, move.branch), move);
  if (overtaken) return overtaken;
  if (inTheWay) return blocked(checkout, inTheWay);

  const failure = await gitFailure(checkout.path, args, result);
  if (failure.code === "git") return blocked(checkout, result.stderr.trim());
  throw failure;
}

async function updateRef(repo: string, move: Move, lock: Lock): Promise<MoveResult> {
  const args = ["update-ref", "-m", "deskmoot: land", `refs/heads/${move.branch}`, move.to, move.from];
  const result = await tryGit(repo, args, { lock });
  if (result.status === 0) return { outcome: "moved" };

  const overtaken = await outcomeAt(repo, await branchTip(repo, move.branch), move);
  if (overtaken) return overtaken;
  throw await gitFailure(repo, args, result);
}

/** Git lists the files in its way one to a line, after a tab. */
function filesInTheWay(output: string): string | undefined {
  const files = [...output.matchAll(/^\t(.+)$/gm)].map(([, file = ""]) => file);
  if (files.length === 0) return undefined;

  return `Landing would overwrite uncommitted work in ${firstFew(files, MOST_FILES_NAMED)}.`;
}

function blocked({ path }: Worktree, reason: string): MoveResult {
  return { outcome: "blocked", reason, checkout: path };
}

/** Moves a branch that is still at `from`, even backwards, with its files. Git refuses if an edit would be lost. */
export async function followBranch(
  repo: string,
  { branch, from, to }: { branch: string; from: string | undefined; to: string },
): Promise<void> {
  const checkout = await checkoutOf(repo, branch);
  if (!checkout) {
    const args = ["update-ref", "--create-reflog", `refs/heads/${branch}`, to, from ?? ""];
    await withBranchLock(repo, branch, (lock) => git(repo, args, { lock }));
    return;
  }

  await withWorktreeLock(checkout.path, async (lock) => {
    if ((await branchTip(repo, branch)) !== from) return;
    await git(checkout.path, ["reset", "--quiet", "--keep", to, "--"], { lock });
  });
}

const REFLOG_NOTE = "deskmoot: combine";

/** Makes or moves a branch that nobody has checked out. It drops no commit but those that it put there itself. */
export async function pointBranch(repo: string, branch: string, commit: string): Promise<void> {
  const tip = await branchTip(repo, branch);
  if (tip === commit) return;
  if (tip) await requireMovable(repo, branch, tip, commit);

  await withRepositoryLock(repo, async (lock) => {
    await removeStaleBranchLock(repo, branch);
    const args = [
      "update-ref",
      "--create-reflog",
      "-m",
      REFLOG_NOTE,
      `refs/heads/${branch}`,
      commit,
      tip ?? "",
    ];
    await git(repo, args, { lock });
  });
}

async function requireMovable(repo: string, branch: string, tip: string, commit: string): Promise<void> {
  const checkout = await checkoutOf(repo, branch);
  if (checkout) throw branchInUse(branch, checkout.path);
  if (await isAncestor(repo, tip, commit)) return;

  const lastMove = await gitLine(repo, ["log", "-g", "-1", "--format=%H %gs", `refs/heads/${branch}`, "--"]);
  if (lastMove === `${tip} ${REFLOG_NOTE}`) return;
  throw new Refusal("branch-changed", `The branch ${branch} has commits that moving it would lose.`, {
    hint: `Keep them with \`git branch -m ${branch} <name>\`, then try again.`,
  });
}
