import type { TaskRow } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import type { RunState } from "../control.ts";
import { findRun, type Run } from "../records/run.ts";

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
