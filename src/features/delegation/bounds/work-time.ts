import type { Job } from "../../../engine/records/job-schema.ts";

type Timed = Pick<Job, "started_at" | "ended_at">;

/** For how many milliseconds any job was under way. No job is during a pause, so pauses do not count. */
export function workTime(jobs: Job[]): number {
  const spans = jobs
    .flatMap(stretchesOf)
    .flatMap(({ started_at, ended_at }) =>
      started_at && ended_at ? [{ start: Date.parse(started_at), end: Date.parse(ended_at) }] : [],
    )
    .sort((a, b) => a.start - b.start);

  let total = 0;
  let reached = -Infinity;
  for (const { start, end } of spans) {
    total += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return total;
}

/** An interrupted attempt is closed only when the run is resumed, which may be days later. */
function stretchesOf(job: Job): Timed[] {
  const unbroken = job.attempts.filter(({ failure }) => failure?.kind !== "interrupted");
  return unbroken.length < job.attempts.length ? unbroken : [job, ...unbroken];
}
