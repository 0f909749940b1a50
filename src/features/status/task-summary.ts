import { shellWord } from "../../base/shell-word.ts";
import { freshRevert } from "../../desk/tasks/reverts.ts";
import { isLive, type TaskRow, taskStatusOf } from "../../desk/tasks/task.ts";
import type { RunRow } from "../../engine/records/run.ts";
import type { RunState } from "../../engine/runs/control.ts";
import type { RunToReport } from "./attention.ts";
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
  /** Nobody in its project hands tasks to seats, so the text leaves them out. */
  solo?: true;
}

export function isOpenTask({ status }: TaskSummary): boolean {
  return status === "todo" || status === "in_progress" || status === "review";
}

export function taskSummarizer(work: Workload): (task: TaskRow) => TaskSummary {
  const runs = new Map(work.runs.map((run) => [run.run.id, run]));

  return (task) => {
    const waiting = isLive(task) ? work.waitingOf(task) : [];
    const run = task.run && runs.get(task.run.root);
    const next = isLive(task)
      ? ((run && runStep(task, run)) ?? nextStep(task, waiting, work.isSolo(task.project)))
      : undefined;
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
      solo: work.isSolo(task.project) || undefined,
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

/** The command that takes an unfinished task further, and the seat that may run it. */
export interface NextStep {
  actor: string;
  command: string;
}

export function taskWords({ project, id }: Pick<TaskRow, "project" | "id">): string {
  return shellWord(`${project}/${id}`);
}

/** There is none while the task waits for others. `isSolo` says that nobody in its project hands tasks out. */
export function nextStep(task: TaskRow, waiting: string[], isSolo = false): NextStep | undefined {
  const { coordinator, assignee, immediate_dispatch: dispatch } = task;
  const step = (actor: string, verb: string, options = ""): NextStep => ({
    actor,
    command: `deskmoot task ${verb} ${taskWords(task)} --by ${shellWord(actor)}${options}`,
  });

  if (task.status === "review") return step(coordinator, "done");
  if (waiting.length > 0 && (task.status === "todo" || task.blocker)) return undefined;
  if (task.blocker) return step(coordinator, "unblock");
  if (assignee === undefined) {
    if (task.status !== "todo") return undefined;
    if (isSolo) return { actor: coordinator, command: `deskmoot run --task ${taskWords(task)}` };
    return step(coordinator, "assign", " --assignee '<address>'");
  }

  if (task.status === "todo") {
    if (!dispatch || dispatch.acknowledgement) return step(assignee, "start");
    return step(assignee, "acknowledge", ` --dispatch ${shellWord(dispatch.message)}`);
  }

  if (freshRevert(task)) return { actor: coordinator, command: `deskmoot run --task ${taskWords(task)}` };

  const item = task.done_when.findIndex(({ proof }) => !proof?.trim()) + 1;
  return item === 0 ? step(assignee, "review") : step(assignee, "prove", ` --item ${item} --run '<command>'`);
}

/** What a person types to take a run further, if it waits for one. */
export function nextCommand(run: RunRow, state: RunState): string | undefined {
  if (run.outside) return undefined;
  if (run.end?.hint) return run.end.hint;
  if (state === "queued") return "deskmoot worker --until-idle";

  const resume = `deskmoot resume ${run.id}`;
  if (state === "paused" && run.end?.needs_answer) return `${resume} answer "<your answer>"`;
  if (state === "paused" || state === "failed" || state === "interrupted") return resume;
  return state === "ready" && run.task ? `deskmoot task land ${run.project}/${run.task}` : undefined;
}
