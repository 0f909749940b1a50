import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { isFinished, listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { findRun, listRuns, type RunRow, runLockFile } from "../../engine/records/run.ts";
import { tryStat } from "../../store/files.ts";
import { isLocked, type Lock, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";

/** Something that finished work left behind. */
export interface Leftover {
  kind: "worktree" | "branch" | "copies" | "logs" | "locks" | "cache" | "attachment" | "folder";
  name: string;
  project?: string;
  /** Why it has to stay. */
  kept?: string;
  bytes?: number;
  /** Looks again under the locks that it needs, and gives the reason if it has to stay after all. */
  remove(): Promise<string | undefined>;
}

interface FileFacts {
  path: string;
  size: number;
  mtimeMs: number;
}

/** Every file at or under `path`. Links are not followed, and what vanishes or is unreadable is left out. */
export function filesAt(path: string): FileFacts[] {
  const stats = tryStat(path, lstatSync);
  if (!stats?.isDirectory()) return stats ? [{ path, size: stats.size, mtimeMs: stats.mtimeMs }] : [];
  return (unlessSystemError(() => readdirSync(path)) ?? []).flatMap((name) => filesAt(join(path, name)));
}

/** The size of all that `filesAt` would give, without holding a list of it. */
export function bytesAt(path: string): number {
  const stats = tryStat(path, lstatSync);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  const names = unlessSystemError(() => readdirSync(path)) ?? [];
  return names.reduce((sum, name) => sum + bytesAt(join(path, name)), 0);
}

/** The records that say what is still needed. */
export interface GcRecords {
  runs: Map<string, RunRow>;
  tasks: TaskRow[];
  unfinished: TaskRow[];
  /** A task that cannot be read may need anything. */
  hasUnreadableTask: boolean;
}

export function readRecords(desk: Store): GcRecords {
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
export function whileAtRest(
  desk: Store,
  id: string,
  work: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const reason = `run ${id} is open`;
  return unlessLocked(runLockFile(desk, id), reason, async () => {
    const run = findRun(desk, id);
    return run && isOpen(run) ? reason : work();
  });
}

/** Runs `remove` under the lock, or gives `reason` if another process has that. */
export async function unlessLocked(
  lockFile: string,
  reason: string,
  remove: (lock: Lock) => Promise<string | undefined>,
): Promise<string | undefined> {
  const lock = tryLock(lockFile);
  return lock ? remove(lock).finally(() => lock.release()) : reason;
}
