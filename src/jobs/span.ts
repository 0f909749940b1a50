import type { JobRow } from "./job.ts";

/** When a job was under way, in milliseconds since the epoch. Its wait for needs or for room does not count. */
export function workSpan(job: JobRow): { start: number; end: number } | undefined {
  const began = job.started_at ?? job.claimed?.at ?? (job.outside ? job.created_at : undefined);
  if (began === undefined) return undefined;

  const ended = job.ended_at ?? (job.state === "running" ? undefined : began);
  return { start: Date.parse(began), end: ended === undefined ? Date.now() : Date.parse(ended) };
}
