import { amendTask, type BriefChange } from "../../desk/tasks/brief.ts";
import { withDependencies } from "../../desk/tasks/dependencies.ts";
import { readTask, type Task, updateTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";

/** Changes a task's brief. `steered` names the run that was told of it. */
export async function amendBrief(
  context: Context,
  name: Pick<Task, "project" | "id">,
  change: BriefChange,
): Promise<Task & { steered?: string }> {
  const desk = await context.desk();
  const withheld = await readsIgnoredFile(context);
  const amended = (task: Task): Task => amendTask({ ...task, withheld: withheld ?? task.withheld }, change);

  const task = readTask(desk, name.project, name.id);
  const save = <Saved>(write: () => Saved): Saved => withDependencies(desk, name, change.dependsOn, write);
  if (!task.run) return save(() => updateTask(desk, name.project, name.id, amended));

  // Only now, since loading the engine doubles the command's time.
  const { amendAndSteer } = await import("./steer.ts");
  return save(() => amendAndSteer(desk, task, amended));
}
