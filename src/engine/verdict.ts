import { type Action, describeResult } from "./action.ts";
import { isJudging } from "./records/agent-job.ts";
import type { JobRow } from "./records/job.ts";
import { agentResultOf, exitOf } from "./records/job-schema.ts";

const SETBACKS = ["red", "changes_requested", "escalated", "blocked", "gave_up"] as const;

/** A job ran to its end, and its answer was no. */
export type Setback = (typeof SETBACKS)[number];
export type Verdict = Setback | "passed" | "approved" | "ranked";

/** What a job that is done came to. Work that judges nothing has no verdict, and nor has an experiment. */
export function verdictOf(job: JobRow, action: Action): Verdict | undefined {
  if (job.state !== "done" || !job.result) return undefined;

  const exit = exitOf(job);
  if (exit) return exit.exit_status === 0 ? "passed" : "red";
  if (job.result.delivery?.refusal || describeResult(action, job).isSetback) return "blocked";

  const decision = agentResultOf(job)?.decision;
  if (job.ranks) return decision === "approved" ? "ranked" : undefined;
  if (decision === "blocked") return isJudging(job.action) ? "escalated" : "blocked";
  if (decision === "failed") return "gave_up";
  return decision === "approved" || decision === "changes_requested" ? decision : undefined;
}

export function isSetback(verdict: string | null | undefined): verdict is Setback {
  return SETBACKS.some((setback) => setback === verdict);
}
