import { isFinished, listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { findRun, listRuns, type RunRow, runLockFile } from "../../engine/records/run.ts";
import { isLocked, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

/** The records that say what is still needed. */
export interface Records {
  runs: Map<string, RunRow>;
  tasks: TaskRow[];
  unfinished: TaskRow[];
  /** A task that cannot be read may need anything. */
  hasUnreadableTask: boolean;
}

export function readRecords(desk: Store): Records {
  const { rows: tasks, faults } = listTasks(desk);
  return {
    runs: new Map(listRuns(desk).rows.map((run) => [run.id, run])),
    tasks,
    unfinished: tasks.filter((task) => !isFinished(task)),
    hasUnreadableTask: faults.length > 0,
  };
}

/** A paused run is waiting to go on. */
export function isOpen({ end }: Pick<RunRow, "end">): boolean {
  return !end || end.outcome === "paused";
}

export function isAtRest(desk: Store, run: RunRow): boolean {
  return !isOpen(run) && !isLocked(runLockFile(desk, run.id));
}

/** Keeps a run from being resumed during `work`. Gives the reason if it has been already. */
export async function whileAtRest(
  desk: Store,
  id: string,
  work: () => Promise<string | undefined> | undefined,
): Promise<string | undefined> {
  const lock = tryLock(runLockFile(desk, id));
  try {
    const run = findRun(desk, id);
    return !lock || (run && isOpen(run)) ? `run ${id} is open` : await work();
  } finally {
    lock?.release();
  }
}
