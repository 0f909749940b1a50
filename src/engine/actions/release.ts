import { short } from "../../base/wording.ts";
import { branchTip } from "../../git/repository.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import type { Job } from "../records/job-schema.ts";
import { requireSite } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import { withLease } from "../workspaces/lease.ts";
import { takeDown } from "../workspaces/removal.ts";
import { hasWorktree, requireKept } from "../workspaces/writer.ts";

/** Clears up after a writer whose work goes no further. Its branch stays if it holds work and is not pruned. */
export async function releaseWorktree(work: Work<Job<"release">>): Promise<Outcome<"release">> {
  const { repository } = requireSite(work.run);
  const { place } = work.job;
  const { worktree, branch, start } = place;

  await withLease(work, worktree, async (lease) => {
    if (await hasWorktree(repository, worktree)) await requireKept(work, place);
    await takeDown(work, worktree, lease);
  });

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
