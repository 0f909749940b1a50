import { requireSite } from "../root.ts";
import type { Outcome, Work } from "../work.ts";
import { measureBranch } from "../workspaces/delivery.ts";
import { commitLoose, hasWorktree, leaseWorktree, requireBranch } from "../workspaces/writer.ts";

/** Takes up what a person left on a branch or in its worktree. */
export async function commitLooseWork(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const place = requireBranch(work.job);
  const lease = await leaseWorktree(work.desk, place.worktree, work.signal);
  try {
    const refusal = (await hasWorktree(repository, place.worktree))
      ? await commitLoose(work, place)
      : undefined;
    return { result: { delivery: { ...(await measureBranch(repository, place)), refusal } } };
  } finally {
    lease.release();
  }
}
