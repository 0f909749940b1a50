import { finalAnswer } from "../features/ask/flow.ts";
import { type BacklogRow, reportBacklog } from "../features/backlog/report.ts";
import { reportOrchestra, type TreeReport } from "../features/delegation/report.ts";
import { reportReview } from "../features/review/report.ts";
import { type DeliveryReport, reportDelivery } from "../features/run/report.ts";
import { deliveredBranch } from "../features/workflows/status.ts";
import type { Store } from "../store/store.ts";
import { type RunState, runState } from "./control.ts";
import { readJobs } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import type { Run } from "./records/run.ts";
import { timeAtWork } from "./records/span.ts";
import { totalUsage, type UsageTotal } from "./records/usage.ts";

export type RunReport = Partial<DeliveryReport & TreeReport> & {
  outcome: RunState;
  root: string;
  title: string;
  /** What a question was answered with, and by which job. */
  answer?: string;
  job?: string;
  reason?: string;
  /** What to do next. */
  hint?: string;
  /** Time at work, without waits for a person. */
  duration_ms: number;
  usage: UsageTotal;
  notices: string[];
  /** Of a backlog. */
  tasks?: BacklogRow[];
};

type FlowReport = (desk: Store, run: Run, jobs: Job[]) => Partial<RunReport>;

/** What each flow adds to the report of its runs. */
const FLOW_REPORTS = new Map<string, FlowReport>([
  ["deliver", reportDelivery],
  ["stages", (_desk, run, jobs) => deliveredBranch(run, jobs)],
  ["orchestra", reportOrchestra],
  ["ask", finalAnswer],
  ["review", reportReview],
  ["backlog", (desk, run, jobs) => reportBacklog(desk, run, jobs, reportRun)],
]);

export function reportRun(desk: Store, run: Run): RunReport {
  const jobs = readJobs(desk, run.id);
  const outcome = runState(desk, run);
  const ofFlow = FLOW_REPORTS.get(run.flow)?.(desk, run, jobs);

  return {
    outcome,
    project: run.project,
    task: run.task,
    ...ofFlow,
    root: run.id,
    title: run.title,
    reason: run.end?.reason,
    hint: run.end ? run.end.hint : hintWhileOpen(run, outcome),
    duration_ms: timeAtWork(jobs),
    usage: ofFlow?.usage ?? totalUsage(jobs),
    notices: [...new Set(jobs.flatMap(({ notices }) => notices ?? []))],
  };
}

function hintWhileOpen({ id }: Run, state: RunState): string {
  if (state === "queued") return "deskmoot worker --until-idle";
  if (state === "outside") return `deskmoot job show ${id}`;
  return state === "running" ? `deskmoot job logs ${id} --follow` : `deskmoot resume ${id}`;
}
