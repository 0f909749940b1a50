import type { LabelOverview } from "../../../../../features/workflows/labels/overview.ts";
import { formatCount } from "../../parts/format.tsx";
import { lookOf } from "../../parts/state-badge.tsx";

const ORDER = [
  "failed",
  "setback",
  "interrupted",
  "blocked",
  "paused",
  "unattended",
  "running",
  "done",
  "ready",
  "waiting",
  "cancelled",
] as const;

/** A bar of the jobs by state, and the same in words. */
export function JobCounts({ counts }: { counts: LabelOverview["job_counts"] }) {
  let total = 0;
  const shares = ORDER.flatMap((state) => {
    const count = counts[state] ?? 0;
    total += count;
    return count === 0 ? [] : { state, count, start: total - count };
  });
  if (total === 0) return <span class="muted small">No jobs</span>;

  return (
    <div class="job-counts">
      <svg viewBox={`0 0 ${total} 1`} preserveAspectRatio="none" aria-hidden="true">
        {shares.map(({ state, count, start }) => (
          <rect key={state} class={`tone-${jobLook(state).tone}`} x={start} width={count} height={1} />
        ))}
      </svg>
      <span class="muted small">
        {shares
          .map(({ state, count }) => `${formatCount(count)}\u00a0${state === "setback" ? "set back" : state}`)
          .join(" · ")}
      </span>
    </div>
  );
}

/** A run that is ready can land, but a job that is ready has yet to start. */
export function jobLook(state: string): ReturnType<typeof lookOf> {
  return lookOf(state === "ready" ? "queued" : state);
}
