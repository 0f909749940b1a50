import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { unlessSystemError } from "../base/refusal.ts";
import { isLocked } from "../store/lock.ts";
import { listMembers } from "./markers.ts";
import { processMarker, readProcessFile } from "./state.ts";
import { forkCount, listProcesses, type ProcessRow } from "./table.ts";
import { GRACE_MS } from "./wrapper.ts";

/** Moments by `performance.now()` at which the caller knew of the wrapper. */
export interface Sightings {
  startedAt?: number;
  aliveAt?: number;
  /** The machine's count of forks just before the wrapper's. */
  forksBefore?: number;
}

// Too short, and too few, for the kernel to hand out every process id and come back to the same one.
const RECENT_MS = 1000;
const RECENT_FORKS = 4000;
// A process stuck in the kernel outlasts KILL, and must not hold up its follower for ever.
const PATIENCE_MS = 10_000;
const UNREADABLE_PATIENCE_MS = 250;
const LONGEST_PAUSE_MS = 50;

/** While `work` runs, the wrapper leaves clearing up to this process. */
export async function asFollower<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const note = join(folder, "follower");
  writeFileSync(note, `${process.pid}\n`);
  try {
    return await work();
  } catch (error) {
    writeFileSync(note, "");
    throw error;
  }
}

/** Ends every process that the folder's program left: TERM, a grace, then KILL. */
export async function sweep(folder: string, sightings: Sightings): Promise<void> {
  const marker = processMarker(folder);
  const wrapperPid = Number(readProcessFile(folder, "pid")) || undefined;
  const pidIfRecent = (moment?: number): number | undefined =>
    moment !== undefined && performance.now() - moment < RECENT_MS ? wrapperPid : undefined;
  const pidIfFewForks = (): number | undefined => {
    const forks = forkCount() - (sightings.forksBefore ?? Number.NaN);
    return forks > 0 && forks < RECENT_FORKS ? wrapperPid : undefined;
  };

  const signalled = new Set<string>();
  const beganAt = performance.now();

  for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const wrapperLives = isLocked(join(folder, "lock"));
    const rows = listProcesses(marker, pidIfRecent(sightings.startedAt) ?? pidIfFewForks());
    const group = wrapperLives ? wrapperPid : pidIfRecent(sightings.aliveAt);
    const known = rows.filter((row) => row.marked || row.group === group || signalled.has(identity(row)));
    let left = withKin(known, rows);
    // Last, since this search is the slowest. Whoever starts a wrapper has the file too, until it lets go of the lock.
    if (left.length === 0 && !wrapperLives) left = membersWithKin(folder, marker);

    const waited = performance.now() - beganAt;
    const unsure = waited < UNREADABLE_PATIENCE_MS && rows.some((row) => row.marked === undefined);
    if (left.length === 0 && !wrapperLives && !unsure) return;

    for (const row of left) {
      if (waited > GRACE_MS) send(row.pid, "SIGKILL");
      else if (!signalled.has(identity(row))) send(row.pid, "SIGTERM");
      signalled.add(identity(row));
    }
    if (waited > PATIENCE_MS) return;
    await sleep(pause);
  }
}

function membersWithKin(folder: string, marker: string): ProcessRow[] {
  const pids = listMembers(folder);
  const rows = pids.length > 0 ? listProcesses(marker) : [];
  return withKin(
    rows.filter(({ pid }) => pids.includes(pid)),
    rows,
  );
}

function identity(row: ProcessRow): string {
  return `${row.pid} ${row.birth}`;
}

/** Adds children and fellow group members, which may have dropped the marker with their environment. */
function withKin(known: ProcessRow[], rows: ProcessRow[]): ProcessRow[] {
  const pids = new Set<number>();
  const groups = new Set<number>();

  for (let found = known; found.length > 0; ) {
    for (const row of found) {
      pids.add(row.pid);
      groups.add(row.group);
    }
    found = rows.filter((row) => !pids.has(row.pid) && (pids.has(row.parent) || groups.has(row.group)));
  }

  // A job may cancel itself, and the process that does so has to see it through.
  return rows.filter((row) => pids.has(row.pid) && row.pid !== process.pid);
}

function send(pid: number, signal: NodeJS.Signals): void {
  // It may have just gone, or have become another user's.
  unlessSystemError(() => process.kill(pid, signal));
}
