import { Refusal } from "../../base/refusal.ts";
import { alreadyFinished, isFinished, isLive, readTask, type Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import { tasksAround } from "../tasks/find-task.ts";
import { discardTask } from "./close-task.ts";

type TaskName = Pick<Task, "project" | "id">;

export type Discarded = Awaited<ReturnType<typeof discardTask>> & {
  /** Why this one was not discarded. */
  refusal?: { code: string; message: string; hint: string | null };
};

/** A wrong name stops them all before any is touched. After that, one that is refused does not stop the rest. */
export async function discardTasks(context: Context, names: TaskName[]): Promise<Discarded[]> {
  const desk = await context.desk({ orEmpty: true });
  const tasks = names.map(({ project, id }) => readTask(desk, project, id));
  const finished = tasks.find(isFinished);
  if (finished) throw alreadyFinished(finished);

  const outcomes: Discarded[] = [];
  for (const task of tasks) {
    if (context.signal.aborted) break;
    try {
      outcomes.push(await discardTask(context, task));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { code, message, hint = null } = error;
      outcomes.push({ ...readTask(desk, task.project, task.id), refusal: { code, message, hint } });
    }
  }
  return outcomes;
}

/** The open tasks around the caller whose latest run failed. */
export async function failedTasks(context: Context): Promise<TaskName[]> {
  const desk = await context.desk({ orEmpty: true });
  const tasks = await tasksAround(desk, context);
  return tasks.filter((task) => isLive(task) && lastRunOf(desk, task)?.end?.outcome === "failed");
}
