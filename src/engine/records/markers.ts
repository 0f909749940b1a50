import { type FSWatcher, mkdirSync, rmSync, utimesSync, watch } from "node:fs";
import { digest } from "../../base/names.ts";
import { Refusal, systemCode, unlessSystemError } from "../../base/refusal.ts";
import { readSettings } from "../../desk/settings.ts";
import { namesIn } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { createWhole, writeWhole } from "../../store/write.ts";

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

interface Ending {
  id: string;
  ended_at?: string;
}

/** Names one ending of a run. */
export function eventId({ id, ended_at = "" }: Ending): string {
  return `${id}.${digest(ended_at, 8)}`;
}

export function eventFolder(desk: Store, event: string): string {
  return desk.local("outbox", event);
}

/** Notes that `notify` must hear of an ending. It comes before the ending is saved, so no crash falls between. */
export function oweEvent(desk: Store, run: Ending): void {
  if (wantsEvents(desk)) writeWhole(`${eventFolder(desk, eventId(run))}/owed`, "");
}

function wantsEvents(desk: Store): boolean {
  try {
    return readSettings(desk).notify !== undefined;
  } catch (error) {
    // Settings that are broken for now may name a command once they are mended.
    if (error instanceof Refusal) return error.code !== "no-desk";
    throw error;
  }
}

export function owedEvents(desk: Store): string[] {
  return namesIn(desk.local("outbox")).filter((name) => !name.startsWith("."));
}
