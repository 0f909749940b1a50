import { Refusal } from "../store/refusal.ts";
import { isFinished, type Task, taskName } from "./task.ts";

export function assignTask(task: Task, actor: string, assignee: string): Task {
  requireCoordinator(task, actor);
  requireStatus(task, "todo");
  if (task.assignee !== undefined) {
    throw new Refusal("already-assigned", `Task ${taskName(task)} is already assigned to ${task.assignee}.`, {
      hint: openCommand(task),
    });
  }
  return { ...task, assignee };
}

/** A dependency that is not among `dependencies` counts as unfinished. */
export function startTask(task: Task, actor: string, dependencies: Task[]): Task {
  requireAssignee(task, actor);
  requireStatus(task, "todo");

  const finished = new Set(dependencies.filter(isFinished).map(({ id }) => id));
  const waiting = (task.depends_on ?? []).filter((id) => !finished.has(id));
  if (waiting.length > 0) {
    throw new Refusal("waiting", `Task ${taskName(task)} waits for ${waiting.join(", ")} to be finished.`, {
      hint: `deskmoot task open ${task.project} ${waiting[0]}`,
    });
  }
  return { ...task, status: "in_progress" };
}

/** `item` counts from 1. */
export function proveCriterion(task: Task, actor: string, item: number, proof: string): Task {
  requireAssignee(task, actor);
  requireStatus(task, "in_progress");

  const criterion = task.done_when[item - 1];
  if (!criterion) {
    const message = `Task ${taskName(task)} has no criterion ${item}: it has ${task.done_when.length}, counted from 1.`;
    throw new Refusal("no-criterion", message, { hint: openCommand(task) });
  }
  requireText(proof, "A proof", "Name a commit, a CI run or a report that shows the criterion is met.");
  return { ...task, done_when: task.done_when.with(item - 1, { ...criterion, proof }) };
}

export function submitForReview(task: Task, actor: string): Task {
  requireAssignee(task, actor);
  requireStatus(task, "in_progress");
  requireProofs(task);
  return { ...task, status: "review", blocker: undefined };
}

export function returnTask(task: Task, actor: string): Task {
  requireCoordinator(task, actor);
  requireStatus(task, "review");
  return { ...task, status: "in_progress" };
}

export function completeTask(task: Task, actor: string): Task {
  requireCoordinator(task, actor);
  requireStatus(task, "review");
  requireProofs(task);
  return { ...task, status: "done", blocker: undefined };
}

function requireAssignee(task: Task, actor: string): void {
  if (actor === task.assignee) return;
  if (task.assignee === undefined) {
    throw new Refusal("not-allowed", `Task ${taskName(task)} has no assignee.`, {
      hint: `Ask ${task.coordinator} to assign it.`,
    });
  }
  throw new Refusal("not-allowed", `${actor} is not the assignee of ${taskName(task)}.`, {
    hint: `This step is for ${task.assignee}.`,
  });
}

function requireCoordinator(task: Task, actor: string): void {
  if (actor === task.coordinator) return;
  throw new Refusal("not-allowed", `${actor} is not the coordinator of ${taskName(task)}.`, {
    hint: `This step is for ${task.coordinator}.`,
  });
}

function requireStatus(task: Task, status: Task["status"]): void {
  if (task.status === status) return;
  throw new Refusal("wrong-status", `The status of ${taskName(task)} is ${task.status}, not ${status}.`, {
    hint: openCommand(task),
  });
}

function requireProofs(task: Task): void {
  const item = task.done_when.findIndex(({ proof }) => !proof?.trim()) + 1;
  if (item === 0) return;
  throw new Refusal("unproven", `Criterion ${item} of ${taskName(task)} has no proof.`, {
    hint: `deskmoot task prove ${task.project} ${task.id} --item ${item} --run '<command>'`,
  });
}

function requireText(text: string, subject: string, hint: string): void {
  if (text.trim() === "") throw new Refusal("empty", `${subject} cannot be empty.`, { hint });
}

function openCommand(task: Task): string {
  return `deskmoot task open ${task.project} ${task.id}`;
}
