import { findPortfolio } from "../../desk/portfolio.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import { isJudging } from "../../engine/records/agent-job.ts";
import { runIdOf, summarizeJobs } from "../../engine/records/job.ts";
import { listRuns } from "../../engine/records/run.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { factsOf, type JobFacts } from "./job-facts.ts";
import { computeStats, type Selection, type Stats } from "./stats.ts";

/** The Desk's figures, and the files that could not be read and are left out of them. */
export function readStats(
  desk: Store,
  selection: Selection,
): { stats: Stats; faults: Listing<never>["faults"] } {
  const [jobs, tasks] = [summarizeJobs(desk, "stats", factsOf), listTasks(desk)];
  jobs.rows.sort((a, b) => a.created - b.created);
  const runs = listRuns(desk, { ids: runsWithoutApproval(jobs.rows), index: "stats-runs" });
  const prices = new Map(findPortfolio(desk)?.models.map(({ id, price }) => [id, price]));
  return {
    stats: computeStats({ jobs: jobs.rows, runs: runs.rows, tasks: tasks.rows, prices }, selection),
    faults: [...runs.faults, ...jobs.faults, ...tasks.faults],
  };
}

/** The figures ask how a task's run ended only where no review has approved its work, so most need no reading. */
function runsWithoutApproval(jobs: JobFacts[]): string[] {
  const approved = new Map<string, boolean>();
  for (const { id, task, action, decision } of jobs) {
    const run = runIdOf(id);
    if (task && !approved.get(run)) approved.set(run, decision === "approved" && isJudging(action));
  }
  return [...approved].flatMap(([run, isApproved]) => (isApproved ? [] : run));
}
