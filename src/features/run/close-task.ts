import { Refusal } from "../../base/refusal.ts";
import { type Disposition, disposeTask } from "../../desk/coordination/disposition.ts";
import { readProject } from "../../desk/projects/project.ts";
import {
  alreadyFinished,
  findAssignee,
  isFinished,
  readTask,
  type Task,
  updateTask,
} from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { listJobs } from "../../engine/records/job.ts";
import { jobsOf } from "../../engine/records/job-schema.ts";
import type { LeftOut } from "../../engine/records/result.ts";
import { newRunId, type RunSpec } from "../../engine/records/run.ts";
import { beginRun, driveRun, stopRun } from "../../engine/runner/drive-run.ts";
import { lastRunOf, requireIdle } from "../../engine/runs/state.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { findContest } from "../tasks/contest.ts";
import { resolvePolicy } from "../tasks/policy.ts";
import { targetOf } from "../tasks/task-branch.ts";
import type { DiscardOptions } from "./flow/discard.ts";
import { withdrawMerge } from "./withdraw-merge.ts";

/** Ends a task's run, and with it a merge that the run has asked for. */
export async function stopTaskRun(context: Context, desk: Store, id: string, reason: string): Promise<void> {
  await stopRun(context, desk, id, reason);
  await withdrawMerge(context, desk, id);
}

/** Stops the task's run and clears its worktree. `branch` is where its work stays. */
export async function discardTask(
  context: Context,
  name: Pick<Task, "project" | "id">,
): Promise<Task & { branch?: string; left_out?: LeftOut }> {
  const desk = await context.desk();
  const task = readTask(desk, name.project, name.id);
  if (isFinished(task)) throw alreadyFinished(task);

  const spec = await planDiscard(desk, task, context);
  const last = lastRunOf(desk, task);
  if (last) await stopTaskRun(context, desk, last.id, "Its task was discarded.");
  const { outcome, reason, hint } = await driveRun(context, desk, await beginRun(context, desk, spec));
  if (outcome !== "done")
    throw new Refusal("not-discarded", reason ?? "The discard was interrupted.", { hint });

  const left_out = jobsOf("shelve", listJobs(desk, spec.id).rows)[0]?.result?.left_out;
  const { place } = spec.options;
  const tip = spec.site && place && (await branchTip(spec.site.repository, place.branch));
  return { ...readTask(desk, name.project, name.id), branch: tip ? place.branch : undefined, left_out };
}

async function planDiscard(
  desk: Store,
  task: Task,
  { env }: Context,
): Promise<RunSpec & { options: DiscardOptions }> {
  const spec = {
    id: newRunId(),
    flow: "discard",
    title: `Discard: ${task.title}`,
    project: task.project,
    task: task.id,
  };
  const options = { seat: task.assignee, replaces: task.run?.root };
  const seat = findAssignee(desk, task);
  const project = readProject(desk, task.project);
  if (seat?.role !== "driver" || !project.repository) return { ...spec, options };

  const open = await openKnownProject(desk, project, env);
  const target = targetOf(open, task);
  const targetTip = await branchTip(project.repository, target);
  const start = targetTip ?? (await branchTip(project.repository, seat.branch));
  if (start === undefined) return { ...spec, options };

  // Without a target, the only policy file left is the driver's own, which must name no teardown.
  const own = { ...(!targetTip && !project.teardown && { teardown: [] }), ...task.run };
  const { site } = await resolvePolicy(open, own, start, env, { despiteFault: true });
  const { branch, worktree } = seat;
  const message = `Keep unfinished work: ${task.title}`;
  const place = { kind: "branch" as const, branch, worktree, start, target, message, checks: [] };
  const candidate_places = findContest(desk, task)?.candidates.map((each) => ({ ...each.place, message }));
  return { ...spec, site, options: { ...options, place, candidate_places } };
}

/** Supersedes or rejects a task. A run that stopped part-way is cancelled, so that `resume` leaves it alone. */
export async function closeTask(
  context: Context,
  desk: Store,
  { project, id }: Pick<Task, "project" | "id">,
  actor: string,
  decision: Disposition,
): Promise<Task> {
  const task = readTask(desk, project, id);
  // Tried first, so that a decision which is refused cancels nothing.
  disposeTask(desk, task, actor, decision);
  requireIdle(desk, task);

  const last = lastRunOf(desk, task);
  if (last) await stopTaskRun(context, desk, last.id, `Its task was ${decision.kind}.`);
  return updateTask(desk, project, id, (current) => {
    requireIdle(desk, current);
    return disposeTask(desk, current, actor, decision);
  });
}
