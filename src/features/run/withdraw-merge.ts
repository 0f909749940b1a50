import type { Context } from "../../engine/context.ts";
import { findChildRun, listJobs } from "../../engine/records/job.ts";
import { readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { taskOfRun } from "../history/run-standing.ts";
import { loadPullRequestHost } from "./pull-request-host.ts";

/**
 * Follows the cancel of a run or of one of its jobs. A merge that was left to a pull request's host goes on
 * without a runner, so it is taken back here, for the runs of a backlog too.
 */
export async function withdrawMerge(context: Context, desk: Store, id: string): Promise<void> {
  const run = readRun(desk, id);
  const task = taskOfRun(desk, run);
  if (task?.pull_request && task.run?.root === id) {
    await (await loadPullRequestHost(context.registry)).withdraw(desk, run, task, context);
  }

  for (const job of listJobs(desk, id).rows) {
    const child = job.state === "cancelled" && findChildRun(desk, job.id);
    if (child && child.end?.outcome === "failed") await withdrawMerge(context, desk, child.id);
  }
}
