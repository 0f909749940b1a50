import { waitingFor } from "../../desk/tasks/dependencies.ts";
import { freshRevert } from "../../desk/tasks/reverts.ts";
import { isLive, listTasks, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { findChildRun, isOver, readJobs } from "../../engine/records/job.ts";
import { type Job, jobsOf } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import { totalUsage, type UsageTotal } from "../../engine/records/usage.ts";
import type { ReportRun } from "../../engine/report.ts";
import { type RunState, runState } from "../../engine/runs/control.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRunReport } from "../run/report.ts";
import { isOverBound } from "./flow/backlog.ts";
import { backlogOptions, HELD } from "./flow/options.ts";
import { leftAlone, type TaskHold } from "./selection.ts";

/** What the tasks of one backlog share. */
export interface BacklogSummary {
  root: string;
  outcome: RunState;
  base: string;
  integration?: string;
  reason?: string;
  hint?: string;
  usage: UsageTotal;
}

type TaskReport = Partial<Omit<TaskRunReport, "branch">> & {
  /** `waiting`: this backlog has not begun it. */
  outcome: RunState | "waiting";
  branch?: string | null;
  root: string | null;
  title: string;
  reason?: string;
  hint?: string;
  usage: UsageTotal;
};

export type BacklogRow = TaskReport & { backlog?: BacklogSummary };

declare module "../../engine/report.ts" {
  interface RunReport {
    /** Of a backlog. */
    tasks?: BacklogRow[];
  }
}

/** The tasks that the backlog took on, in its order, and then the project's other open tasks. */
export function reportBacklog(
  desk: Store,
  run: Run,
  jobs: Job[],
  reportRun: ReportRun,
): { tasks: BacklogRow[]; usage: UsageTotal } {
  const { base, integration, merge } = backlogOptions(run);
  const deliveries = jobsOf("deliver", jobs);
  const children = deliveries.flatMap(({ id }) => findChildRun(desk, id) ?? []);
  const childOf = new Map(children.map((child) => [child.task, child]));
  const jobOf = new Map(deliveries.map((job) => [job.name, job]));
  const byId = new Map(listTasks(desk, run.project).rows.map((task) => [task.id, task]));

  const rows = [...new Set([...jobOf.keys(), ...byId.keys()])].flatMap((id): TaskReport | [] => {
    const [task, child] = [byId.get(id), childOf.get(id)];
    if (!task) return [];
    if (!child)
      return isLive(task) ? (earlierEnd(desk, task, reportRun) ?? unbegunRow(desk, task, byId, jobOf)) : [];

    // A person may have taken a stopped task further since, and a cancel may have come just after a landing.
    const report = reportRun(desk, lastRunOf(desk, task) ?? child);
    return task.landed ? { ...report, outcome: "merged", reason: undefined, hint: undefined } : report;
  });

  const usage = totalUsage(children.flatMap(({ id }) => readJobs(desk, id)));
  const outcome = runState(desk, run);
  const { reason, hint = `deskmoot resume ${run.id}` } = run.end ?? {};
  const wasCutShort = ["failed", "paused", "interrupted"].includes(outcome);
  const backlog = { root: run.id, outcome, base, integration, usage, ...(wasCutShort && { reason, hint }) };
  return { tasks: rows.map((row) => ({ ...(merge ? stillToLand(row) : row), backlog })), usage };
}

/** The project's open tasks, where none of them can begin. */
export function reportIdle(
  desk: Store,
  tasks: TaskRow[],
  reportRun: ReportRun,
  merge: boolean,
): BacklogRow[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return tasks
    .filter(isLive)
    .map((task) => earlierEnd(desk, task, reportRun) ?? unbegunRow(desk, task, byId, new Map()))
    .map((row) => (merge ? stillToLand(row) : row));
}

/** Under `--merge`, work that has passed and not landed is no success. */
function stillToLand(row: TaskReport): TaskReport {
  if (row.outcome !== "ready") return row;
  return {
    ...row,
    outcome: "paused",
    reason: row.reason ?? "Another run left it ready, and it has not landed.",
  };
}

/** A task that an earlier run left failed, paused or ready still is. Its cost was that run's. */
function earlierEnd(desk: Store, task: TaskRow, reportRun: ReportRun): TaskReport | undefined {
  const run = task.blocker ? undefined : lastRunOf(desk, task);
  if (!run?.end || !["failed", "paused", "ready"].includes(run.end.outcome)) return undefined;
  return { ...unbegun(task), ...reportRun(desk, run), task: task.id, title: task.title };
}

function unbegunRow(
  desk: Store,
  task: TaskRow,
  byId: Map<string, TaskRow>,
  jobOf: Map<string, Job>,
): TaskReport {
  const job = jobOf.get(task.id);
  const failure = job && !isOverBound(job) ? job.failure : undefined;
  const hold = lastRun(desk, task) ?? leftAlone(task) ?? dependencies(task, byId);
  const refusal = failure && { reason: failure.message, hint: failure.hint };

  return {
    ...unbegun(task),
    outcome: failure && failure.kind !== HELD && !hold ? "failed" : "waiting",
    ...(hold ?? refusal ?? { reason: whyNotBegun(job, jobOf.size > 0) }),
  };
}

function unbegun({ project, id, title }: TaskRow): TaskReport {
  const nothing = { branch: null, commit: null, worktree: null, rounds: 0, root: null, usage: {} };
  return { outcome: "waiting", project, task: id, title, ...nothing };
}

function lastRun(desk: Store, task: TaskRow): TaskHold | undefined {
  const run = task.blocker ? undefined : lastRunOf(desk, task);
  if (!run) return undefined;

  const state = runState(desk, run);
  if (state === "running" || state === "elsewhere") return { reason: `Run ${run.id} has it in hand.` };
  // The run that landed it has ended, and resuming that would only say "merged" again.
  if (freshRevert(task) && !task.discarded) {
    return { reason: "It was reverted.", hint: `deskmoot run --task ${taskName(task)}` };
  }
  return {
    reason: `Its earlier run ended as ${state}. ${run.end?.reason ?? ""}`.trim(),
    hint: run.end?.hint ?? `deskmoot resume ${run.id}`,
  };
}

function dependencies(task: TaskRow, byId: Map<string, TaskRow>): TaskHold | undefined {
  const named = waitingFor(task, byId).map((id) => {
    const dependency = byId.get(id);
    if (!dependency) return `${id} (missing)`;
    return dependency.discarded ? `${id} (discarded)` : id;
  });
  return named.length > 0 ? { reason: `Waits for ${named.join(", ")}.` } : undefined;
}

function whyNotBegun(job: Job | undefined, hasBegun: boolean): string {
  if (!job && hasBegun) return "It became ready after the backlog began.";
  if (!job || !isOver(job)) return "Its turn has not come.";
  if (isOverBound(job)) return "--max-cost was reached before its turn.";
  return job.state === "cancelled" ? "Cancelled before its turn." : "A task before it did not land.";
}
