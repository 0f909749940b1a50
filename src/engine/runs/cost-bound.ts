import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { type Bounds, BoundsSchema } from "../../desk/settings.ts";
import type { Store } from "../../store/store.ts";
import { childRunIds, type JobRow, listJobs, readJobs, runIdOf, updateJob } from "../records/job.ts";
import type { Usage } from "../records/result.ts";
import { findRun, type Run, recordEvent, updateRun } from "../records/run.ts";
import { countedCost, dollars, estimateOf, hasReached } from "../records/usage.ts";
import type { Work } from "../work.ts";
import { retried } from "./control.ts";

/** The kind of failure of a job that the bound kept from starting an attempt. */
export const COST_REACHED = "max-cost";

/**
 * Runners and the board's workers alike pass here before each attempt. Those under way are left to finish.
 * Gives the dollars that are left, if there is a bound.
 */
export function requireCostLeft({ desk, run }: Work): number | undefined {
  const { id, max_cost: bound } = boundHolder(desk, run);
  if (bound === undefined) return undefined;

  const { spent, estimated } = countedCost(jobsUnder(desk, id));
  if (!hasReached(spent, bound)) return bound - spent;

  const share = estimated > 0 ? ` (${dollars(estimated)} of it estimated from the tokens used)` : "";
  const message = `The run has cost ${dollars(spent)}${share}, and --max-cost is ${dollars(bound)}, so no more agent work starts.`;
  recordEvent(desk, id, { id: `max-cost-${bound}`, kind: "max_cost_reached", message });
  throw new Refusal(COST_REACHED, message, { hint: `deskmoot resume ${id} --max-cost <dollars>` });
}

/** A task of a backlog is under the backlog's bound, until a person gives it one of its own. */
function boundHolder(desk: Store, run: Run): Run {
  if (run.max_cost !== undefined || run.parent === undefined) return run;
  return findRun(desk, runIdOf(run.parent)) ?? run;
}

/** A run's jobs, and those of the runs that it starts. */
function jobsUnder(desk: Store, id: string): JobRow[] {
  // What an unreadable job cost is not known, and `readJobs` refuses over it.
  const { rows, faults } = listJobs(desk, id);
  const jobs = faults.length > 0 ? readJobs(desk, id) : rows;
  return [...jobs, ...childRunIds(desk, jobs).flatMap((child) => jobsUnder(desk, child))];
}

/** Whoever set a bound must hear where it rests on an assumed price, or has nothing to count. */
export function noticeUncounted(work: Work, usage: Usage | undefined): void {
  const { run, job } = work;
  const tree = treeBounds(run);
  const cost = usage && (usage.cost_usd ?? estimateOf(usage));

  if ((boundHolder(work.desk, run).max_cost ?? tree?.cost) !== undefined && cost === undefined) {
    const effect =
      (usage?.input_tokens ?? usage?.output_tokens) === undefined
        ? "cannot hold for its work."
        : "counts its tokens at a high price. Give it its own in models.yaml.";
    work.notice(`${job.agent} reports no cost, so the bound on cost ${effect}`);
  }
  if (tree?.tokens !== undefined && (usage?.input_tokens ?? usage?.output_tokens) === undefined) {
    work.notice(`${job.agent} reports no tokens, so the bound on tokens cannot hold for its work.`);
  }
}

/** Gives an open run a new bound on cost, and the jobs that the old one stopped another go. */
export function withMaxCost(desk: Store, id: string, cost: number): Run {
  const run = updateRun(desk, id, (current) => withCostBound(current, cost));

  for (const job of readJobs(desk, id)) {
    if (job.failure?.kind === COST_REACHED && !job.superseded) updateJob(desk, job.id, retried);
  }
  return run;
}

/** The one part of a delegation tree's options that is read outside its flow. */
const BoundedSchema = v.looseObject({ tree: v.looseObject({ bounds: BoundsSchema }) });

function treeBounds({ options }: Run): Bounds | undefined {
  return v.is(BoundedSchema, options) ? options.tree.bounds : undefined;
}

/** A tree keeps it among its bounds, so that reaching it ends in a finalize. */
function withCostBound(run: Run, cost: number): Run {
  const { options } = run;
  if (!v.is(BoundedSchema, options)) return { ...run, max_cost: cost };

  const tree = { ...options.tree, bounds: { ...options.tree.bounds, cost } };
  return { ...run, options: { ...options, tree } };
}
