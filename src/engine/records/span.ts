import type { JobRow } from "./job.ts";

/** When a job was under way, in milliseconds since the epoch. Its wait for needs or for room does not count. */
export function workSpan(job: JobRow): { start: number; end: number } | undefined {
  const began = job.started_at ?? job.claimed?.at ?? (job.outside ? job.created_at : undefined);
  if (began === undefined) return undefined;

  const ended = job.ended_at ?? (job.state === "running" ? undefined : began);
  const end = ended === undefined ? Date.now() : Date.parse(ended);
  return { start: Math.min(Date.parse(began) + (job.waited_ms ?? 0), end), end };
}

/** The time in which at least one job was under way. */
export function timeAtWork(jobs: JobRow[]): number {
  const spans = jobs.flatMap((job) => workSpan(job) ?? []).sort((a, b) => a.start - b.start);

  let total = 0;
  let counted = 0;
  for (const span of spans) {
    const start = Math.max(span.start, counted);
    counted = Math.max(start, span.end);
    total += counted - start;
  }
  return total;
}
