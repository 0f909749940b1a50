import { Refusal } from "../../base/refusal.ts";
import { findAssignee, type Task, taskName } from "../../desk/tasks/task.ts";
import { mergedByHand } from "../../engine/evidence/own-change.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { branchRange } from "../../engine/workspaces/delivery.ts";
import { targetOf } from "../../features/tasks/task-branch.ts";
import { landedRange } from "../../git/merged.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";

/** The commits between which a task's change lies, and its worktree until it has landed. */
export async function rangeOf(
  desk: Store,
  open: OpenProject,
  task: Task,
): Promise<{ base: string; commit: string; worktree?: string }> {
  const { repository } = open.project;
  const landed = task.landed && (await landedRange(repository, task.landed));
  if (landed) return landed;

  const seat = findAssignee(desk, task);
  if (!seat || !(await branchTip(repository, seat.branch))) {
    throw new Refusal("no-branch", `Task ${taskName(task)} has no branch yet.`, {
      hint: `deskmoot run --task ${taskName(task)}`,
    });
  }

  const target = targetOf(open, task, undefined);
  const { base, commit } = await branchRange(repository, {
    branch: seat.branch,
    target,
    remote: task.pull_request?.remote,
  });

  // A checked branch with nothing beyond its target has been merged by hand.
  const tip =
    base === commit && task.checks?.at(-1)?.commit === commit && (await branchTip(repository, target));
  const merged = tip ? await mergedByHand(desk, repository, task, { head: commit, tip }) : undefined;
  return { base, commit, ...merged?.change, worktree: seat.worktree };
}
