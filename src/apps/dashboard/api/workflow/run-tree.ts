import type { Actions } from "../../../../engine/action.ts";
import { type RunState, runState } from "../../../../engine/control.ts";
import type { JobRow } from "../../../../engine/records/job.ts";
import type { RunRow } from "../../../../engine/records/run.ts";
import { timeAtWork } from "../../../../engine/records/span.ts";
import { inTreeOrder } from "../../../../engine/records/subtrees.ts";
import { totalUsage, type UsageTotal } from "../../../../engine/records/usage.ts";
import type { Store } from "../../../../store/store.ts";
import { type JobSummary, summarize } from "../job/summary.ts";

export interface TreeJob extends JobSummary {
  name: string;
  depth: number;
  /** A later job has taken its place. */
  superseded: boolean;
}

export interface RunTree extends Pick<RunRow, "id" | "title" | "flow" | "project" | "task" | "created_at"> {
  state: RunState;
  reason: string | undefined;
  hint: string | undefined;
  duration_ms: number;
  usage: UsageTotal;
  jobs: TreeJob[];
  /** How many jobs are left out. The totals count them. */
  omitted: number;
}

export function runTree(
  desk: Store,
  actions: Actions,
  run: RunRow,
  jobs: JobRow[],
  mostJobs: number,
): RunTree {
  const { id, title, flow, project, task, created_at, end } = run;
  const state = runState(desk, run);
  const shown = inTreeOrder(jobs).slice(0, mostJobs);

  return {
    id,
    title,
    flow,
    project,
    task,
    created_at,
    state,
    reason: end?.reason,
    hint: state === "interrupted" ? `deskmoot resume ${id}` : end?.hint,
    duration_ms: timeAtWork(jobs),
    usage: totalUsage(jobs),
    jobs: shown.map(({ job, depth }) => treeJob(desk, actions, run, job, depth)),
    omitted: jobs.length - shown.length,
  };
}

function treeJob(desk: Store, actions: Actions, run: RunRow, job: JobRow, depth: number): TreeJob {
  return {
    ...summarize(desk, actions, job, run),
    name: job.name,
    depth,
    superseded: Boolean(job.superseded),
  };
}
