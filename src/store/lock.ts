import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as kernel from "fs-native-extensions";
import { Refusal, systemCode } from "./refusal.ts";

/**
 * A kernel lock on an open file. It lasts until the last copy of `fd` is closed, so a killed holder frees it
 * at once, a stopped holder keeps it, and a child process that inherits `fd` holds it too.
 */
export interface Lock {
  readonly fd: number;
  /** Closes this process's copy of `fd`. */
  release(): void;
}

const LONGEST_POLL_MS = 25;
const PROBE_PATIENCE_MS = 1000;
const BLOCKING_PATIENCE_MS = 60_000;

function openLockFile(file: string): Lock {
  if (!existsSync(dirname(file))) mkdirSync(dirname(file), { recursive: true });
  const fd = openSync(file, "a+");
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
    if (kernel.tryLock(lock.fd)) return lock;

    // Only `isLocked` takes a shared lock, for an instant. If one can be had, nobody is the holder.
    if (!kernel.tryLock(lock.fd, { shared: true })) break;
    kernel.unlock(lock.fd);
    block(1);
  }
  lock.release();
  return undefined;
}

function block(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Waits until the lock is free. Rejects when `signal` aborts. */
export async function acquireLock(file: string, signal?: AbortSignal): Promise<Lock> {
  // Polled, because the kernel's own wait cannot be aborted and would use up Node's few worker threads.
  for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
    const lock = tryLock(file);
    if (lock) return lock;
    await sleep(pause, undefined, { signal });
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
    for (let pause = 1; !kernel.tryLock(lock.fd); pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
      if (process.uptime() * 1000 > giveUpAt) {
        throw new Refusal("busy", `Another process has been changing ${subject} for a minute.`, {
          hint: "Look for a suspended deskmoot process, continue or end it, and repeat this command.",
        });
      }
      block(pause);
    }
    return work();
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
