import { closeSync, fstatSync, mkdirSync, openSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as kernel from "fs-native-extensions";
import { Refusal, systemCode } from "../base/refusal.ts";
import { newMode } from "./write.ts";

/**
 * A kernel lock on an open file. It lasts until the last copy of `fd` is closed, so a killed holder frees it
 * at once, a stopped holder keeps it, and a child process that inherits `fd` holds it too.
 */
export interface Lock {
  readonly fd: number;
  /** Closes this process's copy of `fd`. */
  release(): void;
}

const SHORT_POLL_MS = 25;
const LONGEST_POLL_MS = 100;
/** A long wait means a long line. Those in it look less often, which adds at most this share to their wait. */
const POLL_SHARE = 0.05;
const PROBE_PATIENCE_MS = 1000;
const BLOCKING_PATIENCE_MS = 60_000;

function openMakingFolder(file: string): number {
  // More than once, because an empty folder may be tidied away just after it was made.
  for (let tries = 1; ; tries++) {
    try {
      return openSync(file, "a+", newMode(file, "file"));
    } catch (error) {
      if (systemCode(error) !== "ENOENT" || tries > 3) throw error;
      mkdirSync(dirname(file), { recursive: true, mode: newMode(file, "folder") });
    }
  }
}

/** A file that was removed between our opening and locking it excludes nobody. */
function wasRemoved({ fd }: Lock): boolean {
  return fstatSync(fd).nlink === 0;
}

/** Removes a lock's file unless it is held. Whoever has opened it meanwhile starts again with a new one. */
export function removeLock(file: string): void {
  const lock = tryLock(file);
  try {
    if (lock) rmSync(file, { force: true });
  } finally {
    lock?.release();
  }
}

function openLockFile(file: string): Lock {
  const fd = openMakingFolder(file);
  let open = true;
  return {
    fd,
    release(): void {
      if (open) closeSync(fd);
      open = false;
    },
  };
}

export function tryLock(file: string): Lock | undefined {
  const lock = openLockFile(file);
  for (let tries = 0; tries < PROBE_PATIENCE_MS; tries++) {
    if (kernel.tryLock(lock.fd)) {
      if (!wasRemoved(lock)) return lock;
      lock.release();
      return tryLock(file);
    }

    // Only `isLocked` takes a shared lock, for an instant. If one can be had, nobody is the holder.
    if (!kernel.tryLock(lock.fd, { shared: true })) break;
    kernel.unlock(lock.fd);
    block(1);
  }
  lock.release();
  return undefined;
}

export function block(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Waits until the lock is free. Rejects when `signal` aborts. */
export async function acquireLock(file: string, signal?: AbortSignal): Promise<Lock> {
  const since = performance.now();
  // Polled, because the kernel's own wait cannot be aborted and would use up Node's few worker threads.
  for (let pause = 1; ; pause = Math.min(pause * 2, SHORT_POLL_MS)) {
    const lock = tryLock(file);
    if (lock) return lock;
    const patient = Math.min((performance.now() - since) * POLL_SHARE, LONGEST_POLL_MS);
    await sleep(Math.max(pause, patient), undefined, { signal });
  }
}

export async function withLock<T>(
  file: string,
  work: (lock: Lock) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const lock = await acquireLock(file, signal);
  try {
    return await work(lock);
  } finally {
    lock.release();
  }
}

/** For the few milliseconds that one record's change takes. `subject` names it if the holder never lets go. */
export function withLockSync<T>(file: string, subject: string, work: () => T): T {
  const lock = openLockFile(file);
  try {
    const giveUpAt = process.uptime() * 1000 + BLOCKING_PATIENCE_MS;
    for (let pause = 1; !kernel.tryLock(lock.fd); pause = Math.min(pause * 2, SHORT_POLL_MS)) {
      if (process.uptime() * 1000 > giveUpAt) {
        throw new Refusal("busy", `Another process has been changing ${subject} for a minute.`, {
          hint: "Look for a suspended deskmoot process, continue or end it, and repeat this command.",
        });
      }
      block(pause);
    }
    return wasRemoved(lock) ? withLockSync(file, subject, work) : work();
  } finally {
    lock.release();
  }
}

/** Whether a living process holds the lock. Creates nothing, so it works on a read-only Desk. */
export function isLocked(file: string): boolean {
  let fd: number;
  try {
    fd = openSync(file, "r");
  } catch (error) {
    if (systemCode(error) === "ENOENT") return false;
    throw error;
  }
  try {
    return !kernel.tryLock(fd, { shared: true });
  } finally {
    closeSync(fd);
  }
}
