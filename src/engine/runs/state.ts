import type { TaskRow } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import type { RootState } from "../control.ts";
import { findRoot, type Root } from "../records/run.ts";

export function lastRunOf(desk: Store, task: TaskRow): Root | undefined {
  return task.run && findRoot(desk, task.run.root);
}

/** The run has stopped short of its goal, and `resume` can take it further. */
export function isHalted({ end }: Pick<Root, "end">): boolean {
  return end?.outcome === "paused" || end?.outcome === "failed";
}

export function isAtWork(state: RootState | undefined): boolean {
  return state === "running" || state === "elsewhere" || state === "queued";
}
