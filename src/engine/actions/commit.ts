import { findKept, reopenKept } from "../../git/kept-work.ts";
import { branchTip } from "../../git/repository.ts";
import type { Job } from "../records/job-schema.ts";
import { requireSite } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import { measureBranch } from "../workspaces/delivery.ts";
import { withLease } from "../workspaces/lease.ts";
import { commitLoose, hasWorktree, keepLoose, prepareWorktree } from "../workspaces/writer.ts";

/** Takes up what a person left on a branch or in its worktree. */
export async function commitLooseWork(work: Work<Job<"commit">>): Promise<Outcome<"commit">> {
  const { repository } = requireSite(work.run);
  const { place } = work.job;
  return withLease(work, place.worktree, async (lease) => {
    const kept = (await branchTip(repository, place.branch)) && (await findKept(repository, place));
    if (kept) {
      await prepareWorktree(work, place, lease);
      await reopenKept(place.worktree, place, work.env);
    }
    const committed = (await hasWorktree(repository, place.worktree))
      ? await commitLoose(work, place, { verbatim: place.given_message })
      : {};
    // Only commits reach the next worker.
    if (kept && committed.refusal !== undefined) await keepLoose(work, place);
    return {
      result: { delivery: { ...(await measureBranch(requireSite(work.run), place)), ...committed } },
    };
  });
}
