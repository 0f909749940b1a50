import { Refusal } from "../../base/refusal.ts";
import { alreadyFinished, findTask, isFinished, type TaskRow } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import type { RunState } from "../control.ts";
import { findRun, type Run, type RunRow } from "../records/run.ts";

export function lastRunOf(desk: Store, task: TaskRow): Run | undefined {
  return task.run && findRun(desk, task.run.root);
}

/** The run has stopped short of its goal, and `resume` can take it further. */
export function isHalted({ end }: Pick<Run, "end">): boolean {
  return end?.outcome === "paused" || end?.outcome === "failed";
}

export function isAtWork(state: RunState | undefined): boolean {
  return state === "running" || state === "elsewhere" || state === "queued";
}

/** Why a run that held its task must not be taken up again, if the task has moved on without it. */
export function taskMovedOn(desk: Store, run: RunRow): Refusal | undefined {
  const task = run.project && run.task && findTask(desk, run.project, run.task);
  if (!task) return undefined;

  const name = `${run.project}/${run.task}`;
  if (task.discarded) {
    return new Refusal("discarded", `Task ${name} was discarded.`, { hint: `deskmoot run --task ${name}` });
  }
  if (isFinished(task) && !task.landed) return alreadyFinished(task);
  if (!task.run || task.run.root === run.id) return undefined;

  return new Refusal("replaced", `Run ${task.run.root} has since taken ${name} over.`, {
    hint: `deskmoot resume ${name}`,
  });
}
