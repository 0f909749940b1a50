import { futimesSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../base/names.ts";
import { dataFolder } from "../desk/locate.ts";
import { acquireLock, isLocked, type Lock, tryLock } from "../store/lock.ts";
import { showingWait } from "./waiting.ts";
import type { Work } from "./work.ts";

const POLL_MS = 25;
/** A waiter that has not looked for this long is suspended, and others pass it until it goes on. */
const ABSENT_MS = 10_000;

/** Work of which only so much may go on at once, over all the runs and workers of a machine. */
export interface SlotPool {
  name: string;
  size: number;
  /** Shown while a job waits. */
  reason: string;
}

export interface Slot {
  /** From 1 to the pool's size. */
  number: number;
  lock: Lock;
}

export function machineLocks(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "locks");
}

/** Waits for a free slot. Those who wait are served in the order in which they came. */
export async function takeSlot(work: Work, pool: SlotPool): Promise<Slot> {
  const locks = machineLocks(work.env);
  const line = join(locks, `${pool.name}.line`);
  mkdirSync(line, { recursive: true });

  const ticket = `${process.hrtime.bigint().toString().padStart(20, "0")}-${randomHex(8)}`;
  const tryTurn = (): Slot | undefined =>
    isAnyoneAhead(line, ticket) ? undefined : freeSlot(work.env, pool);
  const atOnce = tryTurn();
  if (atOnce) return atOnce;

  const file = join(line, ticket);
  const place = await acquireLock(file, work.signal);
  try {
    return await showingWait(work, async (because) => {
      for (because(pool.reason); ; await sleep(POLL_MS, undefined, { signal: work.signal })) {
        const slot = tryTurn();
        if (slot) return slot;
        futimesSync(place.fd, new Date(), new Date());
      }
    });
  } finally {
    rmSync(file, { force: true });
    place.release();
  }
}

export function slotLockFile(env: NodeJS.ProcessEnv, pool: string, number: number): string {
  return join(machineLocks(env), `${pool}-${number}.lock`);
}

function freeSlot(env: NodeJS.ProcessEnv, { name, size }: SlotPool): Slot | undefined {
  for (let number = 1; number <= size; number++) {
    const lock = tryLock(slotLockFile(env, name, number));
    if (lock) return { number, lock };
  }
  return undefined;
}

function isAnyoneAhead(line: string, ticket: string): boolean {
  return readdirSync(line).some((other) => other < ticket && isWaiting(join(line, other)));
}

function isWaiting(ticket: string): boolean {
  const lookedAt = statSync(ticket, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isPresent = Date.now() - lookedAt < ABSENT_MS;
  if (isLocked(ticket)) return isPresent;

  // A new ticket is unlocked for an instant too, so only an old one is surely a dead runner's.
  if (!isPresent) rmSync(ticket, { force: true });
  return false;
}
