import { isFinished, type Task } from "../../../desk/tasks/task.ts";

/** A merge on GitHub ends the task even where the gate was shut, but its proof must not claim otherwise. */
export function mergedPastGate(task: Task, url: string): Task {
  if (isFinished(task)) return task;

  const proof = `Merged on GitHub without passing Deskmoot's gate: ${url}`;
  const done_when = task.done_when.map((criterion) => ({
    ...criterion,
    proof: criterion.proof ? `${criterion.proof}\n${proof}` : proof,
  }));
  return { ...task, done_when, status: "done", blocker: undefined };
}
