import type { Job, JobRecord } from "../../engine/records/job-schema.ts";
import type { Spending } from "../../engine/records/usage.ts";

/** Times are in milliseconds since the epoch. `ended` is `started` for an attempt that is still open. */
export interface AttemptFacts extends Spending {
  portfolio?: string;
  started: number;
  ended: number;
}

/** What the figures need of a job. An index of these is read in a fraction of the time that whole jobs take. */
export interface JobFacts
  extends Pick<JobRecord, "id" | "name" | "action" | "state" | "project" | "task" | "candidate" | "timeout"> {
  created: number;
  /** Only those of agents. */
  attempts: AttemptFacts[];
  /** The candidate that it put on the task's branch. */
  chosen?: number;
  /** It is a leg of a delegation tree, or a later turn of its coordinator. */
  inTree?: true;
  decision?: string;
  hasQuestions?: true;
  exitStatus?: number;
  failure?: string;
}

/** The index is renewed when this function's text changes, so it calls no other. */
export function factsOf(stored: Job): JobFacts {
  const job: JobRecord = stored;
  const { id, name, action, state, project, task, candidate, timeout, result } = job;
  const attempts = job.attempts
    .filter(({ agent }) => agent !== undefined)
    .map(({ agent, portfolio, usage, failure, started_at, ended_at = started_at }) => ({
      ...{ agent, portfolio, usage },
      failure: failure && { kind: failure.kind },
      started: Date.parse(started_at) || 0,
      ended: Date.parse(ended_at) || 0,
    }));

  return {
    ...{ id, name, action, state, project, task, candidate, timeout, attempts },
    created: Date.parse(job.created_at) || 0,
    chosen: stored.action === "adopt" && state === "done" ? stored.chosen : undefined,
    inTree: (job.delegation ?? job.continuation) !== undefined || undefined,
    decision: job.ranks ? undefined : result?.decision,
    hasQuestions: result?.questions && true,
    exitStatus: result?.exit_status,
    failure: job.failure?.kind,
  };
}
