import { readProject } from "../../desk/projects/project.ts";
import { findSeat } from "../../desk/seats/seat.ts";
import { isFinished, readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import { resolvePolicy } from "../../flows/deliver/policy.ts";
import { targetOf } from "../../flows/deliver/subject.ts";
import type { DiscardOptions } from "../../flows/discard.ts";
import { branchTip } from "../../git/repository.ts";
import { cancelRoot } from "../../jobs/engine/control.ts";
import { openKnownProject } from "../../jobs/projects/projects.ts";
import { findRoot, newRootId, type RootSpec, rootLockFile } from "../../jobs/records/root.ts";
import { acquireLock } from "../../store/lock.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import type { Context } from "../call/context.ts";
import { field } from "../call/fields.ts";
import { beginRoot, conduct } from "../runs/conduct.ts";

export default defineCommand({
  input: { task: field.task() },
  details:
    "Stops the task's run, commits loose work to its branch and removes the worktree. The branch stays, and tasks that depend on this one go on waiting. `run --task` takes it up again.",
  examples: ["deskmoot task discard shop retry-bug"],
  async run({ task: name }, context) {
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    if (isFinished(task)) throw new Refusal("finished", `Task ${taskName(task)} is ${task.status} already.`);

    const spec = await planDiscard(desk, task, context);
    await stopRun(desk, task, context);
    const { outcome, reason, hint } = await conduct(context, desk, await beginRoot(context, desk, spec));
    if (outcome !== "done")
      throw new Refusal("not-discarded", reason ?? "The discard was interrupted.", { hint });

    return { ...readTask(desk, name.project, name.id), branch: spec.options.place?.branch };
  },
  text: ({ id, branch }) => `${id}  discarded${branch ? `  its work stays on ${branch}` : ""}`,
});

async function planDiscard(
  desk: Store,
  task: Task,
  { env }: Context,
): Promise<RootSpec & { options: DiscardOptions }> {
  const spec = {
    id: newRootId(),
    flow: "discard",
    title: `Discard: ${task.title}`,
    project: task.project,
    task: task.id,
  };
  const options = { seat: task.assignee, replaces: task.run?.root };
  const seat = task.assignee === undefined ? undefined : findSeat(desk, task.assignee);
  const project = readProject(desk, task.project);
  if (seat?.role !== "driver" || !project.repository) return { ...spec, options };

  const open = await openKnownProject(desk, project, env);
  const target = targetOf(open, task, undefined);
  const start =
    (await branchTip(project.repository, target)) ?? (await branchTip(project.repository, seat.branch));
  if (start === undefined) return { ...spec, options };

  const { site } = await resolvePolicy(open, task.run ?? {}, start);
  const { branch, worktree } = seat;
  const message = `Keep unfinished work: ${task.title}`;
  return {
    ...spec,
    site,
    options: { ...options, place: { kind: "branch", branch, worktree, start, target, message, checks: [] } },
  };
}

async function stopRun(desk: Store, { run }: Task, { signal }: Context): Promise<void> {
  if (!run || !findRoot(desk, run.root)) return;
  await cancelRoot(desk, run.root, "Its task was discarded.");
  // Its runner may be in the middle of a landing, which must end one way or the other first.
  (await acquireLock(rootLockFile(desk, run.root), signal)).release();
}
