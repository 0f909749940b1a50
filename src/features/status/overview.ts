import { groupBy } from "../../base/collections.ts";
import { shellWord } from "../../base/shell-word.ts";
import { unblockCommand } from "../../desk/tasks/rules.ts";
import { isLive, type TaskRow, taskName, taskStatusOf } from "../../desk/tasks/task.ts";
import { reasonForWaiting } from "../../engine/limits.ts";
import { type JobRow, listJobs } from "../../engine/records/job.ts";
import type { Store } from "../../store/store.ts";
import {
  type Concern,
  type Fault,
  mostPressingFirst,
  type RunToReport,
  runConcerns,
  subjectOf,
  unreadableConcern,
} from "./attention.ts";
import { type Debt, debtConcern } from "./mail.ts";
import { nextStep, type TaskSummary, taskSummarizer, taskWords } from "./task-summary.ts";
import type { Workload } from "./workload.ts";

export interface RunUnderWay {
  run: string;
  subject: string;
  title: string;
  /** Another machine owns it, so this one cannot tell whether it lives. */
  elsewhere: boolean;
  started_at: string;
  jobs: { id: string; name: string; agent: string | null; waiting?: string }[];
}

/** How some part of a Desk stands, as plain data. A live task is in one of the four lists. */
export interface Overview {
  attention: Concern[];
  running: RunUnderWay[];
  in_flight: TaskSummary[];
  ready: TaskSummary[];
  /** `queued` are the open runs that are left to the board's workers. */
  counts: { runs: number; queued?: number; tasks: Partial<Record<TaskSummary["status"], number>> };
}

export function deskOverviewOf(
  desk: Store,
  work: Workload,
  debts: Debt[],
  faults: Fault[],
  others: Concern[] = [],
): Overview {
  const underWay = work.runs
    .filter(({ state }) => state === "running" || state === "elsewhere")
    .map((run) => ({ run, jobs: listJobs(desk, run.run.id) }));
  const queued = work.runs.filter(({ state }) => state === "queued");
  const running = [
    ...underWay.map(({ run, jobs }) => toRunUnderWay(desk, run, jobs.rows)),
    ...inWorkersHands(desk, queued),
  ];
  const ofRuns = runConcerns(work.runs, work.taskOf);

  // A run says more about its task than the blocker or the status that it left.
  const covered = new Set([...ofRuns, ...running].map(({ subject }) => subject));
  const ofTasks: Concern[] = [];
  const calm: TaskRow[] = [];
  for (const task of work.tasks.filter((each) => isLive(each) && !covered.has(taskName(each)))) {
    const concern = taskConcern(task, work);
    if (concern) ofTasks.push(concern);
    else calm.push(task);
  }

  const allFaults = [...faults, ...work.faults, ...underWay.flatMap(({ jobs }) => jobs.faults)];
  const unreadable = [...new Map(allFaults.map((fault) => [fault.file, fault])).values()];
  const summaries = calm.map(taskSummarizer(work));
  return {
    attention: mostPressingFirst([
      ...ofRuns,
      ...ofTasks,
      ...others,
      ...debts.map(debtConcern),
      ...unreadable.map((fault) => unreadableConcern(desk, fault)),
    ]),
    running,
    in_flight: summaries.filter(({ status }) => status !== "todo"),
    ready: summaries.filter(({ status }) => status === "todo"),
    counts: { runs: work.runs.length, queued: queued.length || undefined, tasks: countTasks(work.tasks) },
  };
}

/** The same work, seen only as far as it touches these tasks. */
export function narrowed(work: Workload, tasks: TaskRow[]): Workload {
  const names = new Set(tasks.map(taskName));
  return { ...work, tasks, runs: work.runs.filter(({ run }) => names.has(subjectOf(run))) };
}

/** A board may hold hundreds of runs, so their jobs are listed together. */
function inWorkersHands(desk: Store, queued: RunToReport[]): RunUnderWay[] {
  if (queued.length === 0) return [];

  const claimed = listJobs(desk).rows.filter(({ board, state }) => board && state === "running");
  const byRun = groupBy(claimed, ({ root }) => root);
  return queued.flatMap((run) => {
    const jobs = byRun.get(run.run.id);
    return jobs ? toRunUnderWay(desk, run, jobs) : [];
  });
}

function toRunUnderWay(desk: Store, { run, state }: RunToReport, jobs: JobRow[]): RunUnderWay {
  return {
    run: run.id,
    subject: subjectOf(run),
    title: run.title,
    elsewhere: state === "elsewhere",
    started_at: run.created_at,
    jobs: jobs
      .filter((job) => job.state === "running")
      .map(({ id, name, agent }) => ({
        id,
        name,
        agent: agent ?? null,
        waiting: reasonForWaiting(desk, id),
      })),
  };
}

function countTasks(tasks: TaskRow[]): Overview["counts"]["tasks"] {
  const counts: Overview["counts"]["tasks"] = {};
  for (const standing of tasks.map(taskStatusOf)) counts[standing] = (counts[standing] ?? 0) + 1;
  return counts;
}

/** The most pressing thing about a live task, if there is any. */
function taskConcern(task: TaskRow, work: Workload): Concern | undefined {
  const waiting = work.waitingOf(task);
  // Whoever aborted the task's run has already decided about what that run left.
  const aborted = work.abortOf(task);
  const written = work.checkpointOf(task);
  const checkpoint = aborted && written && written.updated_at <= aborted.at ? undefined : written;
  const concern = (kind: Concern["kind"], reason: string | null, command?: string): Concern => ({
    kind,
    subject: taskName(task),
    title: task.title,
    run: null,
    reason,
    next: command ?? `deskmoot task open ${taskWords(task)}`,
  });
  const ofSeat = (kind: Concern["kind"]): Concern =>
    concern(
      kind,
      `${task.assignee}: ${checkpoint?.summary}`,
      `deskmoot open ${shellWord(task.assignee ?? "")}`,
    );

  if (task.blocker) {
    const command = waiting.length > 0 ? `deskmoot status task ${taskWords(task)}` : unblockCommand(task);
    return concern("blocked", task.blocker, command);
  }
  if (task.status === "review" && aborted?.task_status !== "review") {
    return concern("review", `For ${task.coordinator} to judge.`, `deskmoot status task ${taskWords(task)}`);
  }
  if (checkpoint?.status === "blocked") return ofSeat("seat-blocked");
  if (waiting[0] !== undefined) {
    const first = work.taskOf(taskName({ project: task.project, id: waiting[0] }));
    const command = first ? `deskmoot status task ${taskWords(first)}` : "deskmoot doctor";
    const backlog = (first && isLive(first) && task.status === "todo") || undefined;
    return { ...concern("waiting", `Waits for ${waiting.join(", ")}.`, command), backlog };
  }
  if (checkpoint?.status === "unverified") return ofSeat("seat-unverified");
  if (task.status !== "todo" || task.assignee !== undefined) return undefined;
  const start = nextStep(task, waiting, work.isSolo(task.project));
  return { ...concern("unassigned", null, start?.command), backlog: true };
}
