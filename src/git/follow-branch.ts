import { git } from "./git.ts";
import { withBranchLock, withWorktreeLock } from "./locks.ts";
import { branchTip } from "./repository.ts";
import { checkoutOf } from "./worktree-list.ts";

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
