import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { readProject } from "../../desk/projects/project.ts";
import { alreadyFinished, findAssignee, isFinished, readTask, type Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { beginRun, driveRun } from "../../engine/drive-run.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { listJobs } from "../../engine/records/job.ts";
import { jobsOf } from "../../engine/records/job-schema.ts";
import { newRunId, type RunSpec } from "../../engine/records/run.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import { stopRun } from "../../engine/stop.ts";
import type { DiscardOptions } from "../../features/run/flow/discard.ts";
import { resolvePolicy } from "../../features/tasks/policy.ts";
import { targetOf } from "../../features/tasks/task-branch.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { task: field.task() },
  details:
    "Stops the task's run, commits loose work to its branch and removes the worktree. The branch stays, and tasks that depend on this one go on waiting. `run --task` takes it up again.",
  examples: ["deskmoot task discard shop retry-bug"],
  async run({ task: name }, context) {
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    if (isFinished(task)) throw alreadyFinished(task);

    const spec = await planDiscard(desk, task, context);
    const last = lastRunOf(desk, task);
    if (last) await stopRun(context, desk, last.id, "Its task was discarded.");
    const { outcome, reason, hint } = await driveRun(context, desk, await beginRun(context, desk, spec));
    if (outcome !== "done")
      throw new Refusal("not-discarded", reason ?? "The discard was interrupted.", { hint });

    const left_out = jobsOf("shelve", listJobs(desk, spec.id).rows)[0]?.result?.left_out;
    const {
      site,
      options: { place },
    } = spec;
    const tip = site && place && (await branchTip(site.repository, place.branch));
    return { ...readTask(desk, name.project, name.id), branch: tip ? place.branch : undefined, left_out };
  },
  text: ({ id, branch, left_out }) => {
    const line = `${id}  discarded${branch ? `  its work stays on ${branch}` : ""}`;
    return left_out
      ? `${line}\nNot on that branch: ${firstFew(left_out.paths)}. Copies are in ${left_out.copy}.`
      : line;
  },
});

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
  const target = targetOf(open, task, undefined);
  const start =
    (await branchTip(project.repository, target)) ?? (await branchTip(project.repository, seat.branch));
  if (start === undefined) return { ...spec, options };

  const { site } = await resolvePolicy(open, task.run ?? {}, start, env);
  const { branch, worktree } = seat;
  const message = `Keep unfinished work: ${task.title}`;
  return {
    ...spec,
    site,
    options: { ...options, place: { kind: "branch", branch, worktree, start, target, message, checks: [] } },
  };
}
