import type { JobSummary } from "../../../api/job/summary.ts";
import { formatDuration, NONE } from "../../parts/format.ts";
import { StateBadge } from "../../parts/state-badge.tsx";
import { Duration } from "../../parts/time.tsx";

/** A ready job waits to start, where a ready run waits to land. A red check is `done`, and must not look good. */
export function Standing({ job }: { job: Pick<JobSummary, "standing" | "setback"> }) {
  const { standing, setback } = job;
  if (standing === "ready") return <StateBadge state="queued" label="ready" />;
  if (standing === "unattended") return <StateBadge state="interrupted" label="unattended" />;
  if (standing !== "done" || !setback) return <StateBadge state={standing} />;
  return <StateBadge state="changes_requested" label={`done, ${setback}`} />;
}

export function WorkTime({ job: { working_since, duration_ms, standing } }: { job: JobSummary }) {
  if (working_since) return <Duration from={working_since} />;
  if (standing === "interrupted") return <span>unknown</span>;
  return <span>{duration_ms === null ? NONE : formatDuration(duration_ms)}</span>;
}
