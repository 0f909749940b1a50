import { type RootState, rootState } from "../jobs/control.ts";
import { readJobs } from "../jobs/job.ts";
import type { Job } from "../jobs/job-schema.ts";
import type { Root } from "../jobs/root.ts";
import { totalUsage, type UsageTotal } from "../jobs/usage.ts";
import type { Store } from "../store/store.ts";
import { type DeliveryReport, reportDelivery } from "./deliver/report.ts";

export type RunReport = Partial<DeliveryReport> & {
  outcome: RootState;
  root: string;
  title: string;
  reason?: string;
  /** What to do next. */
  hint?: string;
  /** Time at work, without waits for a person. */
  duration_ms: number;
  usage: UsageTotal;
  notices: string[];
};

export function reportRun(desk: Store, root: Root): RunReport {
  const jobs = readJobs(desk, root.id);
  const outcome = rootState(desk, root);
  const unended =
    outcome === "running" ? `deskmoot job logs ${root.id} --follow` : `deskmoot resume ${root.id}`;

  return {
    outcome,
    ...(root.flow === "deliver"
      ? reportDelivery(desk, root, jobs)
      : { project: root.project, task: root.task }),
    root: root.id,
    title: root.title,
    reason: root.end?.reason,
    hint: root.end ? root.end.hint : unended,
    duration_ms: timeAtWork(jobs),
    usage: totalUsage(jobs),
    notices: [...new Set(jobs.flatMap(({ notices }) => notices ?? []))],
  };
}

/** The time in which at least one job was under way. `jobs` are oldest first. */
function timeAtWork(jobs: Job[]): number {
  let total = 0;
  let counted = 0;
  for (const job of jobs) {
    const start = Math.max(Date.parse(job.created_at), counted);
    counted = Math.max(start, job.ended_at ? Date.parse(job.ended_at) : Date.now());
    total += counted - start;
  }
  return total;
}
