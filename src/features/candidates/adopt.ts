import { Refusal } from "../../base/refusal.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { requireSite } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { measureBranch } from "../../engine/workspaces/delivery.ts";
import { withLease } from "../../engine/workspaces/occupancy.ts";
import { followBranch } from "../../git/move-branch.ts";
import { branchTip, resolveCommit } from "../../git/repository.ts";
import { ensureBranchWorktree } from "../../git/worktrees.ts";

/** Puts a candidate's work on the task's branch and in its worktree. */
export async function adopt(work: Work<Job<"adopt">>): Promise<Outcome<"adopt">> {
  const site = requireSite(work.run);
  const { repository } = site;
  const { place, source, keep_on, chosen } = work.job;
  const { branch, worktree } = place;

  const commit = await resolveCommit(repository, source);
  if (!commit) {
    throw new Refusal("no-branch", `The work of candidate ${chosen} is gone: Git does not know ${source}.`, {
      hint: `deskmoot run --task ${work.run.project}/${work.run.task}`,
    });
  }

  return withLease(work, worktree, async () => {
    await ensureBranchWorktree(repository, { path: worktree, branch, startAt: commit });
    const tip = await branchTip(repository, branch);
    if (tip && tip !== commit) {
      const kept = keep_on ?? `${branch}-before-${work.run.id}`;
      await followBranch(repository, { branch: kept, from: await branchTip(repository, kept), to: tip });
      work.notice(`What ${branch} held until now stays on ${kept}.`);
      await followBranch(repository, { branch, from: tip, to: commit });
    }
    return { result: { delivery: await measureBranch(site, place) } };
  });
}
