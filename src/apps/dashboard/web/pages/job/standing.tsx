import type { ComponentChildren } from "preact";
import type { JobSummary } from "../../../api/job/summary.ts";
import { Hint } from "../../parts/command.tsx";
import { Elapsed, formatDuration, NONE } from "../../parts/format.tsx";
import { StateBadge, type Tone } from "../../parts/state-badge.tsx";
import { linkTo } from "../../parts/url.ts";

/** A ready job waits to start, where a ready run waits to land. A red check is `done`, and must not look good. */
export function StandingBadge({ job }: { job: Pick<JobSummary, "standing" | "setback"> }) {
  const { standing, setback } = job;
  if (standing === "ready") return <StateBadge state="queued" label="ready" />;
  if (standing === "unattended") return <StateBadge state="interrupted" label="unattended" />;
  if (standing !== "done" || !setback) return <StateBadge state={standing} />;
  return <StateBadge state="changes_requested" label={`done, ${setback}`} />;
}

export function WorkTime({ job: { working_since, duration_ms, standing } }: { job: JobSummary }) {
  if (working_since) return <Elapsed from={working_since} />;
  if (standing === "interrupted") return <span>unknown</span>;
  return <span>{duration_ms === null ? NONE : formatDuration(duration_ms)}</span>;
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
        <Way key={hint} hint={hint} />
      ))}
    </section>
  );
}

/** What the terminal is told to show is a page here. */
function Way({ hint }: { hint: string }) {
  const job = /^deskmoot job (?:show|logs) (\S+)$/.exec(hint)?.[1];
  return job ? <a href={linkTo.job(job)}>See the job {job}</a> : <Hint text={hint} />;
}
