import { type FSWatcher, mkdirSync, rmSync, utimesSync, watch } from "node:fs";
import { systemCode, unlessSystemError } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { createWhole } from "../../store/write.ts";

/**
 * One empty file for each open run of the board, so that nobody reads finished history to find work.
 * It is made and removed under the run's record lock, and made first: an open run is always posted.
 */
const FOLDER = "jobs/open.board";

export function postRun(desk: Store, runId: string): void {
  createWhole(desk.path(FOLDER, runId), "");
}

export function unpostRun(desk: Store, runId: string): void {
  rmSync(desk.path(FOLDER, runId), { force: true });
}

export function postedRuns(desk: Store): string[] {
  return desk.names(FOLDER);
}

/** Tells idle workers that a job of this run has changed. */
export function wakeWorkers(desk: Store, runId: string): void {
  try {
    utimesSync(desk.path(FOLDER, runId), new Date(), new Date());
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
  }
}

/** Only the fast path: where the system has no watcher to give, a poll finds the same changes. */
export function watchPostings(desk: Store, onChange: (runId: string) => void): FSWatcher | undefined {
  mkdirSync(desk.path(FOLDER), { recursive: true });
  const watcher = unlessSystemError(() =>
    watch(desk.path(FOLDER), (_event, name) => {
      if (name && !name.startsWith(".")) onChange(name);
    }),
  );
  return watcher?.on("error", () => watcher.close());
}
