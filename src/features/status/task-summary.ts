import { shellWord } from "../../base/shell-word.ts";
import { isLive, type TaskRow } from "../../desk/tasks/task.ts";
import type { RunToReport } from "./attention.ts";
import { type NextStep, nextCommand, nextStep } from "./next-step.ts";
import type { Workload } from "./workload.ts";

export interface TaskSummary {
  project: string;
  id: string;
  title: string;
  status: TaskRow["status"] | "discarded";
  coordinator: string;
  assignee: string | null;
  proven: number;
  criteria: number;
  waiting: string[];
  blocker: string | null;
  next: NextStep | null;
}

export function taskStatusOf(task: TaskRow): TaskSummary["status"] {
  return task.discarded ? "discarded" : task.status;
}

export function isOpenTask({ status }: TaskSummary): boolean {
  return status === "todo" || status === "in_progress" || status === "review";
}

export function taskSummarizer(work: Workload): (task: TaskRow) => TaskSummary {
  const runs = new Map(work.runs.map((run) => [run.run.id, run]));

  return (task) => {
    const waiting = isLive(task) ? work.waitingOf(task) : [];
    const run = task.run && runs.get(task.run.root);
    const next = isLive(task) ? ((run && runStep(task, run)) ?? nextStep(task, waiting)) : undefined;
    return {
      project: task.project,
      id: task.id,
      title: task.title,
      status: taskStatusOf(task),
      coordinator: task.coordinator,
      assignee: task.assignee ?? null,
      proven: task.done_when.filter(({ proof }) => proof?.trim()).length,
      criteria: task.done_when.length,
      waiting,
      blocker: task.blocker ?? null,
      next: next ?? null,
    };
  };
}

/** While a run has the task, the way on is the run's: a step by hand would cross it. */
function runStep(task: TaskRow, { run, state }: RunToReport): NextStep | undefined {
  if (state === "running" || state === "elsewhere") {
    return { actor: task.assignee ?? task.coordinator, command: `deskmoot job show ${shellWord(run.id)}` };
  }

  const isOutdated = state === "ready" && (task.status !== "review" || task.blocker);
  const command = isOutdated ? undefined : nextCommand(run, state);
  const actor = state === "ready" ? task.coordinator : (task.assignee ?? task.coordinator);
  return command === undefined ? undefined : { actor, command };
}
