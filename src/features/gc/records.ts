import { isFinished, listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { findRoot, listRoots, type RootRow, rootLockFile } from "../../engine/records/run.ts";
import { isLocked, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

/** The records that say what is still needed. */
export interface Records {
  roots: Map<string, RootRow>;
  tasks: TaskRow[];
  unfinished: TaskRow[];
  /** A task that cannot be read may need anything. */
  hasUnreadableTask: boolean;
}

export function readRecords(desk: Store): Records {
  const { rows: tasks, faults } = listTasks(desk);
  return {
    roots: new Map(listRoots(desk).rows.map((root) => [root.id, root])),
    tasks,
    unfinished: tasks.filter((task) => !isFinished(task)),
    hasUnreadableTask: faults.length > 0,
  };
}

/** A paused run is waiting to go on. */
export function isOpen({ end }: Pick<RootRow, "end">): boolean {
  return !end || end.outcome === "paused";
}

export function isAtRest(desk: Store, root: RootRow): boolean {
  return !isOpen(root) && !isLocked(rootLockFile(desk, root.id));
}

/** Keeps a run from being resumed during `work`. Gives the reason if it has been already. */
export async function whileAtRest(
  desk: Store,
  id: string,
  work: () => Promise<string | undefined> | undefined,
): Promise<string | undefined> {
  const lock = tryLock(rootLockFile(desk, id));
  try {
    const root = findRoot(desk, id);
    return !lock || (root && isOpen(root)) ? `run ${id} is open` : await work();
  } finally {
    lock?.release();
  }
}
