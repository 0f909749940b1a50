import {
  ftruncateSync,
  futimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../base/names.ts";
import { parseDuration } from "../base/time.ts";
import { dataFolder } from "../desk/locate.ts";
import { readSettings } from "../desk/settings.ts";
import { acquireLock, isLocked, type Lock, tryLock } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { jobFolder } from "./records/job.ts";
import type { Work } from "./work.ts";

export const DEFAULT_TIMEOUT = "30m";

export interface Limits {
  /** Checks that may run at once on this machine. */
  checks: number;
  /** Jobs that may run at once on this machine, by portfolio id. The others have no limit. */
  agents: Map<string, number>;
  /** Silence after which an agent counts as stalled. */
  idleMs: number;
  /** Further attempts after faults that may pass by themselves. */
  retries: number;
  /** The first wait before such an attempt. */
  backoffMs: number;
}

export function readLimits(desk: Store): Limits {
  const limits = readSettings(desk).limits;
  return {
    // Test runners use several cores each, and suites that fight for them fail for no fault of the change.
    checks: limits?.checks ?? Math.max(1, Math.floor(availableParallelism() / 4)),
    agents: new Map(Object.entries(limits?.agents ?? {})),
    idleMs: parseDuration(limits?.idle ?? "10m"),
    retries: limits?.retries ?? 10,
    backoffMs: parseDuration(limits?.backoff ?? "1s"),
  };
}

const POLL_MS = 25;
const LONGEST_POLL_MS = 1000;
/** A waiter that has not looked for this long is suspended, and others pass it until it goes on. */
const ABSENT_MS = 10_000;

/** Work of which only so much may go on at once, over all the runs and workers of a machine. */
interface SlotPool {
  name: string;
  size: number;
  /** Shown while a job waits. */
  reason: string;
}

interface Slot {
  /** From 1 to the pool's size. */
  number: number;
  lock: Lock;
}

export function machineLocks(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "locks");
}

/** Whoever is far back in a line looks less often, so that all together cost little more than the first does. */
export function pauseInLine(turnsAway: number): number {
  return Math.min(POLL_MS * Math.max(1, turnsAway), LONGEST_POLL_MS);
}

/** Waits for a free slot. Those who wait are served in the order in which they came. */
export async function takeSlot(work: Work, pool: SlotPool): Promise<Slot> {
  const locks = machineLocks(work.env);
  const line = join(locks, `${pool.name}.line`);
  mkdirSync(line, { recursive: true });

  const ticket = `${process.hrtime.bigint().toString().padStart(20, "0")}-${randomHex(8)}`;
  let ahead: string[] = [];
  const tryTurn = (): Slot | undefined => {
    const earlier = readdirSync(line).filter((other) => other < ticket);
    const first = earlier.findIndex((other) => isWaiting(join(line, other)));
    ahead = first < 0 ? [] : earlier.slice(first);
    return ahead.length > 0 ? undefined : freeSlot(work.env, pool);
  };
  const pause = (): number => pauseInLine(Math.floor(ahead.length / pool.size));
  const atOnce = tryTurn();
  if (atOnce) return atOnce;

  const file = join(line, ticket);
  const place = await acquireLock(file, work.signal);
  try {
    return await showingWait(work, async (because) => {
      for (because(pool.reason); ; await sleep(pause(), undefined, { signal: work.signal })) {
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

function isWaiting(ticket: string): boolean {
  const lookedAt = statSync(ticket, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isPresent = Date.now() - lookedAt < ABSENT_MS;
  if (isLocked(ticket)) return isPresent;

  // A new ticket is unlocked for an instant too, so only an old one is surely a dead runner's.
  if (!isPresent) rmSync(ticket, { force: true });
  return false;
}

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
