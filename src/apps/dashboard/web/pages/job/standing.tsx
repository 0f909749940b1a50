import type { JobSummary } from "../../../api/job/summary.ts";
import { Elapsed, formatDuration, NONE } from "../../parts/format.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";

/** A ready job waits to start, where a ready run waits to land. A job that is done shows its verdict. */
export function StandingBadge({ job }: { job: Pick<JobSummary, "standing" | "verdict"> }) {
  const { standing, verdict } = job;
  if (standing === "ready") return <StateBadge state="queued" label="ready" />;
  return <StateBadge state={verdict ?? standing} />;
}

export function WorkTime({ job }: { job: Pick<JobSummary, "working_since" | "duration_ms"> }) {
  if (job.working_since) return <Elapsed from={job.working_since} />;
  return <span>{job.duration_ms === null ? NONE : formatDuration(job.duration_ms)}</span>;
}
