import { findAssignee } from "../../desk/tasks/assignee.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { targetOf } from "../../flows/deliver/subject.ts";
import { branchTip, resolveCommit } from "../../git/repository.ts";
import type { OpenProject } from "../../jobs/projects/projects.ts";
import { branchRange } from "../../jobs/workspaces/delivery.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";

/** The commits between which a task's change lies, and its worktree until it has landed. */
export async function rangeOf(
  desk: Store,
  open: OpenProject,
  task: Task,
): Promise<{ base: string; commit: string; worktree?: string }> {
  const { repository } = open.project;
  const beforeLanding = task.landed && (await resolveCommit(repository, `${task.landed.commit}^`));
  if (task.landed && beforeLanding) return { base: beforeLanding, commit: task.landed.commit };

  const seat = findAssignee(desk, task);
  if (!seat || !(await branchTip(repository, seat.branch))) {
    throw new Refusal("no-branch", `Task ${taskName(task)} has no branch yet.`, {
      hint: `deskmoot run --task ${taskName(task)}`,
    });
  }

  const { base, commit } = await branchRange(repository, {
    branch: seat.branch,
    target: targetOf(open, task, undefined),
    remote: task.pull_request?.remote,
  });
  return { base, commit, worktree: seat.worktree };
}
