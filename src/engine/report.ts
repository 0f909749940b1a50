import { finalAnswer } from "../features/ask/flow.ts";
import { type BacklogRow, reportBacklog } from "../features/backlog/report.ts";
import { reportOrchestra, type TreeReport } from "../features/delegation/report.ts";
import { reportReview } from "../features/review/report.ts";
import { type DeliveryReport, reportDelivery } from "../features/run/report.ts";
import { deliveredBranch } from "../features/workflows/status.ts";
import type { Store } from "../store/store.ts";
import { type RootState, rootState } from "./control.ts";
import { readJobs } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import type { Root } from "./records/run.ts";
import { timeAtWork } from "./records/span.ts";
import { totalUsage, type UsageTotal } from "./records/usage.ts";

export type RunReport = Partial<DeliveryReport & TreeReport> & {
  outcome: RootState;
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

type FlowReport = (desk: Store, root: Root, jobs: Job[]) => Partial<RunReport>;

/** What each flow adds to the report of its runs. */
const FLOW_REPORTS = new Map<string, FlowReport>([
  ["deliver", reportDelivery],
  ["stages", (_desk, root, jobs) => deliveredBranch(root, jobs)],
  ["orchestra", reportOrchestra],
  ["ask", finalAnswer],
  ["review", reportReview],
  ["backlog", (desk, root, jobs) => reportBacklog(desk, root, jobs, reportRun)],
]);

export function reportRun(desk: Store, root: Root): RunReport {
  const jobs = readJobs(desk, root.id);
  const outcome = rootState(desk, root);
  const ofFlow = FLOW_REPORTS.get(root.flow)?.(desk, root, jobs);

  return {
    outcome,
    project: root.project,
    task: root.task,
    ...ofFlow,
    root: root.id,
    title: root.title,
    reason: root.end?.reason,
    hint: root.end ? root.end.hint : hintWhileOpen(root, outcome),
    duration_ms: timeAtWork(jobs),
    usage: ofFlow?.usage ?? totalUsage(jobs),
    notices: [...new Set(jobs.flatMap(({ notices }) => notices ?? []))],
  };
}

function hintWhileOpen({ id }: Root, state: RootState): string {
  if (state === "queued") return "deskmoot worker --until-idle";
  if (state === "outside") return `deskmoot job show ${id}`;
  return state === "running" ? `deskmoot job logs ${id} --follow` : `deskmoot resume ${id}`;
}
