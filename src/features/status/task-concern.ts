import { shellWord } from "../../base/shell-word.ts";
import { type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { Concern } from "./attention.ts";
import { nextStep, taskWords } from "./next-step.ts";
import type { Workload } from "./workload.ts";

/** The most pressing thing about a live task, if there is any. */
export function taskConcern(task: TaskRow, work: Workload): Concern | undefined {
  const waiting = work.waitingOf(task);
  const checkpoint = work.checkpointOf(task);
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

  if (task.blocker) return concern("blocked", task.blocker);
  if (task.status === "review") {
    return concern("review", `For ${task.coordinator} to judge.`, `deskmoot status task ${taskWords(task)}`);
  }
  if (checkpoint?.status === "blocked") return ofSeat("seat-blocked");
  if (waiting[0] !== undefined) {
    const first = work.taskOf(taskName({ project: task.project, id: waiting[0] }));
    const command = first ? `deskmoot status task ${taskWords(first)}` : "deskmoot doctor";
    return concern("waiting", `Waits for ${waiting.join(", ")}.`, command);
  }
  if (checkpoint?.status === "unverified") return ofSeat("seat-unverified");
  if (task.status === "todo" && task.assignee === undefined)
    return concern("unassigned", null, nextStep(task, waiting)?.command);
  return undefined;
}
