import type { View } from "../../base/view.ts";
import { facts, section } from "../../base/view.ts";
import type { Thread } from "../../desk/mail/thread.ts";
import type { Checkpoint } from "../../desk/seats/checkpoint.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import type { TaskSummary } from "./task-summary.ts";

export function taskCells(task: TaskSummary, view: View): string[] {
  const proof = `proof:${task.proven}/${task.criteria}`;
  return [taskName(task), task.status, proof, task.assignee ?? "unassigned", view.oneLine(task.title, 72)];
}

export function tasksSection(heading: string, tasks: TaskSummary[], view: View): string {
  return section(heading, view.columns(tasks.map((task) => taskCells(task, view))), view);
}

export function seatsSection(seats: Seat[], view: View): string {
  const rows = seats.map((seat) => [seat.address, seat.retired ? "retired" : seat.role, seat.branch]);
  return section("Seats", view.columns(rows), view);
}

export function threadsSection(threads: Thread[], view: View): string {
  const rows = threads.map(({ id, state, subject }) => [id, state, view.oneLine(subject, 72)]);
  return section("Threads", view.columns(rows), view);
}

export function briefText(task: Task, view: View): string {
  const { status, coordinator, assignee, source, blocker, governed_base: base } = task;
  const standing = {
    status: task.discarded ? `${status}, discarded` : status,
    coordinator,
    assignee,
    source,
    "depends on": task.depends_on?.join(", "),
    blocker,
    "returns to": base && `${base.branch}, from ${base.commit}`,
    priority: task.immediate_dispatch?.priority,
    "may change": task.immediate_dispatch?.mutation_boundary,
  };
  const criteria = task.done_when.map(({ text, proof }, index) => {
    const line = `${index + 1}. [${proof?.trim() ? "x" : " "}] ${view.oneLine(text)}`;
    return proof?.trim() ? `${line}\n       proof: ${view.oneLine(proof)}` : line;
  });

  const body = [facts(standing, view), task.body?.trim(), criteria.join("\n")].filter(Boolean).join("\n\n");
  return section(`Task ${taskName(task)}: ${view.oneLine(task.title)}`, body, view);
}

export function checkpointSection(checkpoint: Checkpoint | null, view: View): string {
  if (!checkpoint) return "";

  const { status, updated_at, summary, next_action, references = [] } = checkpoint;
  const lines = [summary, `Next: ${next_action}`, references.length > 0 && `See: ${references.join(", ")}`];
  return section(`Checkpoint: ${status}, ${updated_at}`, lines.filter(Boolean).join("\n"), view);
}
