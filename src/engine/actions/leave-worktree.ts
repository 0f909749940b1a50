import { loosePaths } from "../workspaces/prepared.ts";
import { existsSync } from "node:fs";
import { firstFew, short } from "../../base/wording.ts";
import { isFinished, listTasks } from "../../desk/tasks/task.ts";
import { findKept, reopenKept } from "../../git/kept-work.ts";
import { isHalfDone } from "../../git/registrations.ts";
import { branchTip } from "../../git/repository.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import type { Job } from "../records/job-schema.ts";
import type { BranchPlace } from "../records/place.ts";
import type { LeftOut } from "../records/result.ts";
import { requireSite } from "../records/run.ts";
import { findOccupant } from "../runs/vacancy.ts";
import type { Outcome, Work } from "../work.ts";
import { measureBranch } from "../workspaces/delivery.ts";
import { withLease } from "../workspaces/lease.ts";
import { takeDown } from "../workspaces/removal.ts";
import { commitLoose, hasWorktree, keepLoose, prepareWorktree, requireKept } from "../workspaces/writer.ts";

/** Removes the worktree of a task that has landed, unless it still holds something. The branch stays. */
export function clearWorktree(work: Work<Job<"clear">>): Promise<Outcome<"clear">> {
  return removeUnless(work, async ({ worktree }) => {
    const loose = await loosePaths(worktree);
    return loose.length > 0 ? `it holds uncommitted work (${firstFew(loose)})` : undefined;
  });
}

/** Commits all that is loose, so that the branch has it, and removes the worktree. */
export function shelveWorktree(work: Work<Job<"shelve">>): Promise<Outcome<"shelve">> {
  return removeUnless(work, (place) => requireKept(work, place));
}

async function removeUnless(
  work: Work<Job<"clear" | "shelve">>,
  reasonToKeep: (place: BranchPlace) => Promise<string | undefined>,
): Promise<{ result: { summary: "kept" | "removed"; left_out?: LeftOut } }> {
  const { repository } = requireSite(work.run);
  const { place } = work.job;
  return withLease(work, place.worktree, async (lease) => {
    if (await hasWorktree(repository, place.worktree)) {
      const reason = (await reasonToKeep(place)) ?? otherUse(work) ?? (await liveAgentIn(work, place));
      if (reason) {
        work.notice(`The worktree ${place.worktree} stays: ${reason}.`);
        return { result: { summary: "kept" } };
      }
    } else if (existsSync(place.worktree) && !(await isHalfDone(repository, place.worktree))) {
      work.notice(`${place.worktree} stays: it is no linked worktree of ${repository}.`);
      return { result: { summary: "kept" } };
    }
    const left_out = await takeDown(work, place.worktree, lease);
    return { result: { summary: "removed", left_out } };
  });
}

function otherUse({ desk, job }: Work): string | undefined {
  const other = listTasks(desk, job.project).rows.find(
    (task) => task.assignee === job.seat && task.id !== job.task && !isFinished(task) && !task.discarded,
  );
  return other && `its seat still has the task ${other.id}`;
}

async function liveAgentIn(
  { context, desk, job }: Work,
  { worktree }: BranchPlace,
): Promise<string | undefined> {
  const agent = job.seat && (await findOccupant(context, desk, { address: job.seat, worktree }));
  return agent ? `${agent} is at work there` : undefined;
}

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
