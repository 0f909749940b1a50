import type { Store } from "../store/store.ts";
import { readJobs } from "./records/job.ts";
import type { Job } from "./records/job-schema.ts";
import { pausedSinceKill } from "./records/pauses.ts";
import type { Run } from "./records/run.ts";
import { timeAtWork, totalUsage, type UsageTotal } from "./records/usage.ts";
import type { Registry } from "./registry.ts";
import { type RunState, runState } from "./runs/control.ts";

/** What every run has to show. The file of a flow's report adds that flow's fields. */
export interface RunReport {
  outcome: RunState;
  project?: string;
  task?: string;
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
}

export type ReportRun = (desk: Store, run: Run) => RunReport;

/** What a flow adds to the report of its runs. `reportRun` is for the reports of other runs, such as its children. */
export type FlowReport = (desk: Store, run: Run, jobs: Job[], reportRun: ReportRun) => Partial<RunReport>;

/** Gives the function that reports a run of any flow. */
export async function loadReports(registry: Registry): Promise<ReportRun> {
  const listed = registry.flatMap(({ reports = {} }) => Object.entries(reports));
  const byFlow = new Map(
    await Promise.all(listed.map(async ([flow, load]) => [flow, await load()] as const)),
  );
  return function reportRun(desk, run): RunReport {
    const jobs = readJobs(desk, run.id);
    const outcome = runState(desk, run);
    const ofFlow = byFlow.get(run.flow)?.(desk, run, jobs, reportRun);

    return {
      outcome,
      project: run.project,
      task: run.task,
      ...ofFlow,
      root: run.id,
      title: run.title,
      reason: run.end?.reason,
      hint: run.end ? run.end.hint : hintWhileOpen(run, outcome),
      duration_ms: timeAtWork(
        outcome === "interrupted" ? jobs.map((job) => pausedSinceKill(desk, job)) : jobs,
      ),
      usage: ofFlow?.usage ?? totalUsage(jobs),
      notices: [...new Set(jobs.flatMap(({ notices }) => notices ?? []))],
    };
  };
}

function hintWhileOpen({ id }: Run, state: RunState): string {
  if (state === "queued") return "deskmoot worker --until-idle";
  if (state === "outside") return `deskmoot job show ${id}`;
  return state === "running" ? `deskmoot job logs ${id} --follow` : `deskmoot resume ${id}`;
}
