import type { Store } from "../../store/store.ts";
import { COST_REACHED } from "../agent-jobs/cost-bound.ts";
import { retried } from "../control.ts";
import { readJobs, updateJob } from "../records/job.ts";
import { type Run, updateRun } from "../records/run.ts";
import { withCostBound } from "../tree-bounds.ts";

/** Gives an open run a new bound on cost, and the jobs that the old one stopped another go. */
export function withMaxCost(desk: Store, id: string, cost: number): Run {
  const run = updateRun(desk, id, (current) => withCostBound(current, cost));

  for (const job of readJobs(desk, id)) {
    if (job.failure?.kind === COST_REACHED && !job.superseded) updateJob(desk, job.id, retried);
  }
  return run;
}
