import { pointBranch } from "../../git/point-branch.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { deleteBranch, listWorktrees } from "../../git/worktrees.ts";
import { requireSite } from "../root.ts";
import type { Outcome, Work } from "../work.ts";
import { measureBranch } from "../workspaces/delivery.ts";
import { requireBranch } from "../workspaces/writer.ts";

/** Gives the merged code of the jobs it needs one branch, in place of those that they wrote on. */
export async function combineCode(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const { code } = work.job;
  const place = requireBranch(work.job);

  await pointBranch(repository, place.branch, place.start);
  const delivery = await measureBranch(repository, place, code?.start ?? place.start);

  const kept = new Set([place.branch, ...(await listWorktrees(repository)).map(({ branch }) => branch)]);
  for (const branch of code?.prune ?? []) {
    const tip = kept.has(branch) ? undefined : await branchTip(repository, branch);
    if (tip && (await isAncestor(repository, tip, delivery.commit))) await deleteBranch(repository, branch);
  }
  return { result: { delivery } };
}
