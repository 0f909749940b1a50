import { short } from "../../desk/gate/gate.ts";
import { branchTip } from "../../git/repository.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Outcome, Work } from "../engine/work.ts";
import { requireSite } from "../records/root.ts";
import { takeDown } from "../workspaces/removal.ts";
import { hasWorktree, keepLoose, leaseWorktree, requireBranch } from "../workspaces/writer.ts";

/** Clears up after a writer whose work goes no further. Its branch stays if it holds work and is not pruned. */
export async function releaseWorktree(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const place = requireBranch(work.job);
  const { worktree, branch, start } = place;

  const lease = await leaseWorktree(work.desk, worktree, work.signal);
  try {
    const isThere = await hasWorktree(repository, worktree);
    const refusal = isThere ? await keepLoose(work, place) : undefined;
    if (refusal !== undefined) {
      throw new Refusal("uncommitted", `The loose work in ${worktree} could not be committed: ${refusal}`);
    }
    await takeDown(work, worktree, lease);
  } finally {
    lease.release();
  }

  const tip = await branchTip(repository, branch);
  const hasWork = tip !== undefined && tip !== start;
  const stays = hasWork && !work.job.code?.prune?.includes(branch);
  // Said first, so that no kill leaves a commit that nothing names.
  if (hasWork)
    work.notice(
      `Unfinished work is ${stays ? `on branch ${branch}` : `in commit ${short(tip)}, on no branch`}.`,
    );
  if (!stays) await deleteBranch(repository, branch);
  return { result: { summary: "removed" } };
}
