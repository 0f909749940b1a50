import type { ComponentChildren } from "preact";
import type { JobSummary } from "../../../api/job/summary.ts";
import { Hint } from "../../parts/command.tsx";
import { Elapsed, formatDuration, NONE } from "../../parts/format.tsx";
import { StateBadge, type Tone } from "../../parts/state-badge.tsx";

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

interface Props {
  title: string;
  tone: Tone;
  /** Commands or sentences. */
  hints: (string | undefined)[];
  children?: ComponentChildren;
}

/** Why work has stopped, and what takes it further. */
export function WayForward({ title, tone, hints, children }: Props) {
  const ways = [...new Set(hints)].filter((hint) => hint !== undefined);

  return (
    <section class={`card padded stack job-way tone-${tone}`}>
      <h2>{title}</h2>
      {children}
      {ways.map((hint) => (
        <Hint key={hint} text={hint} />
      ))}
    </section>
  );
}
