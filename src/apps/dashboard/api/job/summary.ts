import { brief } from "../../../../agents/transcript.ts";
import type { Actions } from "../../../../engine/action.ts";
import { reasonForWaiting } from "../../../../engine/limits.ts";
import type { JobRow } from "../../../../engine/records/job.ts";
import { agentResultOf, exitOf } from "../../../../engine/records/job-schema.ts";
import type { RunRow } from "../../../../engine/records/run.ts";
import { totalUsage, type UsageTotal, workSpan } from "../../../../engine/records/usage.ts";
import { type JobStanding, jobOutcomeOf, toListedJob } from "../../../../features/history/rows.ts";
import type { Store } from "../../../../store/store.ts";

export interface JobSummary extends Pick<JobRow, "id" | "root" | "action" | "agent" | "created_at"> {
  title: string;
  standing: JobStanding;
  outcome: string;
  /** It ran to its end, and its answer was no: a red check, or a review that asks for changes. */
  setback?: string;
  duration_ms: number | null;
  /** Only while it is at work, so that a page can count on. */
  working_since?: string;
  usage: UsageTotal;
}

const SETBACKS = new Map([
  ["changes_requested", "returned"],
  ["blocked", "blocked"],
  ["failed", "gave up"],
]);

export function jobSetbackOf(job: JobRow): string | undefined {
  return exitOf(job)?.exit_status ? "red" : SETBACKS.get(agentResultOf(job)?.decision ?? "");
}

export function summarize(desk: Store, actions: Actions, job: JobRow, run: RunRow | undefined): JobSummary {
  const listed = toListedJob(desk, actions, job, run);
  const { id, action, agent, created_at } = job;
  const start = ["running", "unattended"].includes(listed.standing) ? workSpan(job)?.start : undefined;
  return {
    id,
    root: job.root,
    action,
    agent,
    created_at,
    title: brief(job.title ?? job.name),
    standing: listed.standing,
    outcome: job.state === "waiting" && job.needs.length === 0 ? "" : brief(jobOutcomeOf(listed) ?? ""),
    setback: jobSetbackOf(job),
    duration_ms: listed.standing === "interrupted" ? null : listed.duration_ms,
    working_since: start ? new Date(start).toISOString() : undefined,
    usage: totalUsage([job]),
  };
}

/** What a job at work waits for. An edited record's id may be a path, and then names no note. */
export function waitOf(desk: Store, { id, state }: JobRow): string | undefined {
  return state === "running" && /^[^./\\][^/\\]*$/.test(id) ? reasonForWaiting(desk, id) : undefined;
}
