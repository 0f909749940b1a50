import { Refusal } from "../../base/refusal.ts";
import { isFinished, type TaskRow, taskName } from "./task.ts";

/** Somebody may yet work on it. */
export function isLive(task: TaskRow): boolean {
  return !isFinished(task) && !task.discarded;
}

export function alreadyFinished(task: TaskRow): Refusal {
  return new Refusal("finished", `Task ${taskName(task)} is ${task.status} already.`, {
    hint: `deskmoot status task ${task.project} ${task.id}`,
  });
}
