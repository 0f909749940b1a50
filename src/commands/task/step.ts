import { type Task, updateTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import type { Store } from "../../store/store.ts";
import { actingAs } from "../call/actor.ts";
import type { TaskName } from "../call/fields.ts";

/** Applies a rule to a task, as the seat that `--by` names and under the task's lock. */
export async function takeStep(
  { task, by }: { task: TaskName; by: string },
  context: Context,
  rule: (task: Task, actor: string, desk: Store) => Task,
): Promise<Task> {
  const desk = await context.desk();
  const actor = actingAs(desk, by, context);
  return updateTask(desk, task.project, task.id, (current) => rule(current, actor, desk));
}
