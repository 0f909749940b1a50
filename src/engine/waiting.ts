import { ftruncateSync, readFileSync, writeSync } from "node:fs";
import { isLocked, type Lock, tryLock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { jobFolder } from "./records/job.ts";
import type { Work } from "./work.ts";

function waitFile(desk: Store, job: string): string {
  return jobFolder(desk, job, "waiting");
}

/** What a running job waits for. The note counts only while it is locked, so a killed runner leaves none. */
export function reasonForWaiting(desk: Store, job: string): string | undefined {
  const file = waitFile(desk, job);
  return (isLocked(file) && readFileSync(file, "utf8")) || undefined;
}

/** Runs `wait`, and shows whatever reason it gives both in the run's progress and to other processes. */
export async function showingWait<T>(
  work: Work,
  wait: (because: (reason: string) => void) => Promise<T>,
): Promise<T> {
  let note: Lock | undefined;
  let shown: string | undefined;
  const since = Date.now();

  const because = (reason: string): void => {
    if (reason === shown) return;
    shown = reason;
    work.activity(reason);

    note ??= tryLock(waitFile(work.desk, work.job.id));
    if (!note) return;
    ftruncateSync(note.fd);
    writeSync(note.fd, reason);
  };

  try {
    return await wait(because);
  } finally {
    note?.release();
    if (shown !== undefined) {
      work.activity("");
      work.update((job) => ({ ...job, waited_ms: (job.waited_ms ?? 0) + Date.now() - since }));
    }
  }
}
