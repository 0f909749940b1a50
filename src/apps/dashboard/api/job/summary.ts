import { brief } from "../../../../agents/transcript.ts";
import { cut } from "../../../../base/wording.ts";
import type { Actions } from "../../../../engine/action.ts";
import type { JobRow } from "../../../../engine/records/job.ts";
import type { RunRow } from "../../../../engine/records/run.ts";
import { totalUsage, type UsageTotal } from "../../../../engine/records/usage.ts";
import { isSetback, type Setback, type Verdict } from "../../../../engine/verdict.ts";
import { type JobStanding, jobOutcomeOf, toListedJob, waitOf } from "../../../../features/history/rows.ts";
import type { Store } from "../../../../store/store.ts";

const LONGEST_CAUSE = 2000;

export interface JobSummary extends Pick<JobRow, "id" | "root" | "action" | "agent" | "created_at"> {
  title: string;
  standing: JobStanding;
  verdict: Verdict | null;
  /** The verdict, where it was no. */
  setback?: Setback;
  /** In a few words, but for a failure, whose cause tends to come last. */
  outcome: string;
  duration_ms: number | null;
  /** Only while something runs for it: the moment from which a page can count its time at work on. */
  working_since?: string;
  usage: UsageTotal;
}

export function summarize(desk: Store, actions: Actions, job: JobRow, run: RunRow | undefined): JobSummary {
  const listed = toListedJob(desk, actions, job, run);
  const { standing, verdict, duration_ms } = listed;
  const { id, root, action, agent, created_at } = job;
  const outcome = job.state === "waiting" && job.needs.length === 0 ? "" : (jobOutcomeOf(listed) ?? "");
  const isLive = standing === "running" || standing === "unattended";
  const isWorking = isLive && duration_ms !== null && !job.attempts.at(-1)?.failure && !waitOf(desk, job);

  return {
    ...{ id, root, action, agent, created_at, standing, verdict, duration_ms },
    title: brief(job.title ?? job.name),
    setback: isSetback(verdict) ? verdict : undefined,
    outcome: standing === "failed" ? cut(outcome, LONGEST_CAUSE) : brief(outcome),
    working_since: isWorking ? new Date(Date.now() - duration_ms).toISOString() : undefined,
    usage: totalUsage([job]),
  };
}
