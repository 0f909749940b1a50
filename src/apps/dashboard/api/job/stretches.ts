import type { JobRow } from "../../../../engine/records/job.ts";
import { workSpan } from "../../../../engine/records/span.ts";

/** In milliseconds since the epoch. `failed` is work that came to nothing. */
export interface Stretch {
  kind: "waiting" | "working" | "failed";
  start: number;
  end: number;
}

type Timed = Pick<JobRow, "created_at" | "attempts">;

/**
 * How a job spent its time, in order and without gaps. `until` closes whatever is still open, and is absent
 * when nobody knows when that stopped.
 */
export function stretchesOf(job: JobRow, until: number | undefined): Stretch[] {
  const stretches: Stretch[] = [];
  let reached = firstMoment(job);
  const extend = (kind: Stretch["kind"], end: number | undefined): void => {
    if (end === undefined || !(end > reached)) return;

    const last = stretches.at(-1);
    if (last?.kind === kind) last.end = end;
    else stretches.push({ kind, start: reached, end });
    reached = end;
  };

  const ended = job.ended_at === undefined ? until : Date.parse(job.ended_at);
  const began = workSpan(job)?.start;

  for (const [index, attempt] of job.attempts.entries()) {
    const start = Date.parse(attempt.started_at);
    // Before its first attempt a job makes its worktree ready. Between two it waits.
    extend("waiting", index === 0 ? Math.min(began ?? start, start) : start);
    extend("working", start);
    extend(attempt.failure ? "failed" : "working", attempt.ended_at ? Date.parse(attempt.ended_at) : ended);
  }

  if (job.attempts.length === 0) extend("waiting", began);
  const waits = began === undefined || job.attempts.at(-1)?.failure !== undefined;
  const rest = job.state === "failed" && began !== undefined ? "failed" : waits ? "waiting" : "working";
  extend(rest, ended);
  return stretches;
}

function firstMoment({ created_at, attempts }: Timed): number {
  return Math.min(Date.parse(created_at), Date.parse(attempts[0]?.started_at ?? created_at));
}

export function timeIn(stretches: Stretch[], kinds: Stretch["kind"][]): number {
  return stretches.reduce((sum, { kind, start, end }) => sum + (kinds.includes(kind) ? end - start : 0), 0);
}
