import { commandLine, shellWord } from "../../base/shell-word.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import type { RunState } from "../../engine/control.ts";
import type { RunRow } from "../../engine/records/run.ts";

/** The command that takes an unfinished task further, and the seat that may run it. */
export interface NextStep {
  actor: string;
  command: string;
}

export function taskWords({ project, id }: Pick<TaskRow, "project" | "id">): string {
  return commandLine(project, id);
}

/** There is none while the task waits for others. */
export function nextStep(task: TaskRow, waiting: string[]): NextStep | undefined {
  const { coordinator, assignee, immediate_dispatch: dispatch } = task;
  const step = (actor: string, verb: string, options = ""): NextStep => ({
    actor,
    command: `deskmoot task ${verb} ${taskWords(task)} --by ${shellWord(actor)}${options}`,
  });

  if (task.status === "review") return step(coordinator, "done");
  if (waiting.length > 0 && (task.status === "todo" || task.blocker)) return undefined;
  if (task.blocker) return step(coordinator, "unblock");
  if (assignee === undefined) {
    return task.status === "todo" ? step(coordinator, "assign", " --assignee '<address>'") : undefined;
  }

  if (task.status === "todo") {
    if (!dispatch || dispatch.acknowledgement) return step(assignee, "start");
    return step(assignee, "acknowledge", ` --dispatch ${shellWord(dispatch.message)}`);
  }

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
  return state === "ready" && run.task ? `deskmoot task land ${run.project} ${run.task}` : undefined;
}
