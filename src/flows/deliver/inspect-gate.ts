import { protectedAmong } from "../../desk/gate/changed-paths.ts";
import { readEvidence } from "../../desk/gate/evidence.ts";
import { obstacles, standing } from "../../desk/gate/gate.ts";
import type { Obstacle } from "../../desk/gate/obstacle.ts";
import { findAssignee } from "../../desk/tasks/assignee.ts";
import { isFinished, type Task, taskName } from "../../desk/tasks/task.ts";
import { branchTip } from "../../git/repository.ts";
import { readActivity } from "../../jobs/evidence/activity.ts";
import type { OpenProject } from "../../jobs/projects/projects.ts";
import type { Delivery } from "../../jobs/records/result.ts";
import type { Store } from "../../store/store.ts";
import { measureTask } from "./measure.ts";
import { requireChecks } from "./policy.ts";
import { askAboutPull } from "./pull-request/evidence.ts";
import { targetOf } from "./subject.ts";

export interface Inspection {
  target: string;
  branch?: string;
  /** Absent while the task has no branch. */
  delivery?: Delivery;
  missing: Obstacle[];
}

/**
 * Puts a task's branch, as it stands now, to the gate. It changes nothing.
 * If `local`, GitHub is not asked, so what a pull request lacks is not among the obstacles.
 */
export async function inspectGate(
  desk: Store,
  open: OpenProject,
  task: Task,
  env: NodeJS.ProcessEnv,
  { local = false } = {},
): Promise<Inspection> {
  const { repository } = open.project;
  const target = task.landed?.target ?? targetOf(open, task, undefined);
  const seat = findAssignee(desk, task);
  const branch = seat?.branch;
  if (isFinished(task)) return { target, branch, missing: standing({ task }) };

  if (!seat || !(await branchTip(repository, seat.branch))) {
    const message = `Task ${taskName(task)} has no branch to land.`;
    const absent = { code: "no-branch", message, hint: `deskmoot run --task ${taskName(task)}` };
    return { target, branch, missing: [...standing({ task }), absent] };
  }

  const { policy, delivery } = await measureTask(open, task, seat, env);
  requireChecks(policy);

  const { checks, reviewers } = policy;
  const [activity, pull] = await Promise.all([
    readActivity(desk, repository, task),
    local ? undefined : askAboutPull(open, task, env),
  ]);
  const { commit: head, files, check_changes } = delivery;
  const paths = files.map(({ path }) => path);
  const candidate = {
    head,
    checks,
    reviewers,
    check_changes,
    protected_changes: protectedAmong(paths, policy.protect),
  };
  const evidence = { ...readEvidence(desk, task.project, task.id), task, activity, pull };
  return { target, branch, delivery, missing: obstacles(candidate, evidence) };
}
