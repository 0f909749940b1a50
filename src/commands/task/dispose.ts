import { type Disposition, disposeTask } from "../../desk/coordination/disposition.ts";
import { readTask, type Task, updateTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { lastRunOf, requireIdle } from "../../engine/runs/state.ts";
import { stopRun } from "../../engine/stop.ts";
import { actingAs } from "../call/actor.ts";
import type { TaskName } from "../call/fields.ts";

/** Supersedes or rejects a task. A run that stopped part-way is cancelled, so that `resume` leaves it alone. */
export async function dispose(
  { task: { project, id }, by }: { task: TaskName; by: string },
  decision: Disposition,
  context: Context,
): Promise<Task> {
  const desk = await context.desk();
  const actor = actingAs(desk, by, context);
  const task = readTask(desk, project, id);
  // Tried first, so that a decision which is refused cancels nothing.
  disposeTask(desk, task, actor, decision);
  requireIdle(desk, task);

  const last = lastRunOf(desk, task);
  if (last) await stopRun(context, desk, last.id, `Its task was ${decision.kind}.`);
  return updateTask(desk, project, id, (current) => {
    requireIdle(desk, current);
    return disposeTask(desk, current, actor, decision);
  });
}
