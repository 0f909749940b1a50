import { join } from "node:path";
import { now } from "../../base/names.ts";
import { processState, recordedEnding } from "../../process/state.ts";
import { namesIn, tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { childRunIds, type JobRow, jobFolder, listJobs } from "./job.ts";

/** Anything shorter is the usual way from a claim to its runner. */
const SHORTEST_PAUSE_MS = 1000;

function isPaused({ pauses }: JobRow): boolean {
  return pauses?.some(({ to }) => to === undefined) ?? false;
}

/** Nothing runs for the job from this time on. */
export function pausedFrom<J extends JobRow>(job: J, from: string = now()): J {
  return isPaused(job) ? job : { ...job, pauses: [...(job.pauses ?? []), { from }] };
}

/** For a job that has no runner. A killed one records nothing, so the pause begins at the last sign of work. */
export function pausedSinceKill<J extends JobRow>(desk: Store, job: J): J {
  if (job.started_at === undefined || job.ended_at !== undefined || isPaused(job)) return job;

  const last = lastSignOfWork(desk, job);
  return Date.now() - last < SHORTEST_PAUSE_MS ? job : pausedFrom(job, new Date(last).toISOString());
}

export function unpaused<J extends JobRow>(job: J): J {
  if (!isPaused(job)) return job;
  return { ...job, pauses: job.pauses?.map(({ from, to = now() }) => ({ from, to })) };
}

function lastSignOfWork(desk: Store, job: JobRow): number {
  const attempt = job.attempts.at(-1);
  const recorded = [
    job.started_at,
    job.ended_at,
    job.pauses?.at(-1)?.to,
    attempt?.started_at,
    attempt?.ended_at,
  ];
  const children = childRunIds(desk, [job]).flatMap((run) => listJobs(desk, run).rows);
  const folder = jobFolder(desk, job.id);

  return Math.max(
    0,
    ...recorded.flatMap((time) => (time ? Date.parse(time) : [])),
    ...namesIn(folder).map((name) => lastSignOfProcess(join(folder, name))),
    ...children.map((child) => lastSignOfWork(desk, child)),
  );
}

function lastSignOfProcess(folder: string): number {
  if (!tryStat(folder)?.isDirectory()) return 0;
  if (processState(folder) === "alive") return Date.now();

  // A death is put on file only when somebody finds it.
  const files = ["id", "stdout", "stderr", ...(recordedEnding(folder)?.how === "died" ? [] : ["ending"])];
  return Math.max(...files.map((name) => tryStat(join(folder, name))?.mtimeMs ?? 0));
}
