import { commandLine, shellWord } from "../../base/shell-word.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";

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
