import { findPortfolio } from "../../desk/portfolio.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import { summarizeJobs } from "../../engine/records/job.ts";
import { listRuns } from "../../engine/records/run.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { factsOf } from "./job-facts.ts";
import { computeStats, type Selection, type Stats } from "./stats.ts";

/** The Desk's figures, and the files that could not be read and are left out of them. */
export function readStats(
  desk: Store,
  selection: Selection,
): { stats: Stats; faults: Listing<never>["faults"] } {
  const [jobs, runs, tasks] = [summarizeJobs(desk, "stats", factsOf), listRuns(desk), listTasks(desk)];
  jobs.rows.sort((a, b) => a.created - b.created);
  const prices = new Map(findPortfolio(desk)?.models.map(({ id, price }) => [id, price]));
  return {
    stats: computeStats({ jobs: jobs.rows, runs: runs.rows, tasks: tasks.rows, prices }, selection),
    faults: [...runs.faults, ...jobs.faults, ...tasks.faults],
  };
}
