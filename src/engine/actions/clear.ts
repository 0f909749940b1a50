import { existsSync } from "node:fs";
import { firstFew } from "../../base/wording.ts";
import { isFinished, listTasks } from "../../desk/tasks/task.ts";
import { isHalfDone } from "../../git/registrations.ts";
import type { Job } from "../records/job-schema.ts";
import type { BranchPlace } from "../records/place.ts";
import type { LeftOut } from "../records/result.ts";
import { requireSite } from "../records/run.ts";
import { findOccupant } from "../runs/vacancy.ts";
import type { Outcome, Work } from "../work.ts";
import { withLease } from "../workspaces/lease.ts";
import { takeDown } from "../workspaces/removal.ts";
import { hasWorktree, loosePaths, requireKept } from "../workspaces/writer.ts";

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
