import { existsSync } from "node:fs";
import { firstFew } from "../../base/wording.ts";
import { isFinished, listTasks } from "../../desk/tasks/task.ts";
import { isHalfDone } from "../../git/registrations.ts";
import { findLiveAgent } from "../agent-jobs/live-agent.ts";
import { requireBranch } from "../records/job.ts";
import type { BranchPlace } from "../records/place.ts";
import { requireSite } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import { withLease } from "../workspaces/lease.ts";
import { takeDown } from "../workspaces/removal.ts";
import { hasWorktree, loosePaths, requireKept } from "../workspaces/writer.ts";

/** Removes the worktree of a task that has landed, unless it still holds something. The branch stays. */
export function clearWorktree(work: Work): Promise<Outcome> {
  return removeUnless(work, async ({ worktree }) => {
    const loose = await loosePaths(worktree);
    return loose.length > 0 ? `it holds uncommitted work (${firstFew(loose)})` : undefined;
  });
}

/** Commits all that is loose, so that the branch has it, and removes the worktree. */
export function shelveWorktree(work: Work): Promise<Outcome> {
  return removeUnless(work, (place) => requireKept(work, place));
}

async function removeUnless(
  work: Work,
  reasonToKeep: (place: BranchPlace) => Promise<string | undefined>,
): Promise<Outcome> {
  const { repository } = requireSite(work.run);
  const place = requireBranch(work.job);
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
  { desk, job, env, askPane }: Work,
  { worktree }: BranchPlace,
): Promise<string | undefined> {
  const agent =
    job.seat && (findLiveAgent(desk, job.seat, worktree) ?? (await askPane?.(desk, job.seat, env)));
  return agent ? `${agent} is at work there` : undefined;
}
