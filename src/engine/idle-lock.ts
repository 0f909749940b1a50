import { setTimeout as sleep } from "node:timers/promises";
import { type Lock, tryLock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { type Run, readRun, runLockFile } from "./records/run.ts";

const PATIENCE_MS = 10_000;
const POLL_MS = 20;

/**
 * The run's lock, unless a runner is at work on it. A runner records the end before it frees the lock, so one
 * that is only leaving is waited for. One that takes the run further is not.
 */
export async function lockIfIdle(desk: Store, { id, end, ended_at }: Run): Promise<Lock | undefined> {
  const giveUpAt = performance.now() + PATIENCE_MS;

  for (;;) {
    const lock = tryLock(runLockFile(desk, id));
    if (lock || !end || performance.now() > giveUpAt) return lock;

    await sleep(POLL_MS);
    if (readRun(desk, id).ended_at !== ended_at) return undefined;
  }
}
