import { Refusal } from "../base/refusal.ts";
import { git, gitLine } from "./git.ts";
import { healBranchLock, withRepositoryLock } from "./locks.ts";
import { branchTip, isAncestor } from "./repository.ts";
import { branchInUse, checkoutOf } from "./worktree-list.ts";

const REFLOG_NOTE = "deskmoot: combine";

/** Makes or moves a branch that nobody has checked out. It drops no commit but those that it put there itself. */
export async function pointBranch(repo: string, branch: string, commit: string): Promise<void> {
  const tip = await branchTip(repo, branch);
  if (tip === commit) return;
  if (tip) await requireMovable(repo, branch, tip, commit);

  await withRepositoryLock(repo, async (lock) => {
    await healBranchLock(repo, branch);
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
