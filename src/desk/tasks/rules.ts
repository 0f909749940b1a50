import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { waitingFor } from "./dependencies.ts";
import type { Criterion, ProofRun } from "./schema.ts";
import { isFinished, type Task, taskName } from "./task.ts";

export function assignTask(task: Task, actor: string, assignee: string): Task {
  requireCoordinator(task, actor);
  requireStatus(task, "todo");
  if (task.assignee !== undefined) {
    throw new Refusal("already-assigned", `Task ${taskName(task)} is already assigned to ${task.assignee}.`, {
      hint: task.immediate_dispatch?.unsent
        ? `Its dispatch was interrupted. Send it: deskmoot task observe-assignment ${task.project}/${task.id} --by ${actor}`
        : openCommand(task),
    });
  }
  return { ...task, assignee };
}

/** A dependency that is not among `dependencies` counts as unfinished. */
export function startTask(task: Task, actor: string, dependencies: Task[]): Task {
  requireAssignee(task, actor);
  requireStatus(task, "todo");
  requireDependencies(task, dependencies);

  const dispatch = task.immediate_dispatch;
  const immediate_dispatch = dispatch && { ...dispatch, start: { by: actor, transitioned_at: now() } };
  return { ...task, status: "in_progress", immediate_dispatch };
}

/** The criterion that `actor` may prove now. `item` counts from 1. */
export function criterionToProve(task: Task, actor: string, item: number): Criterion {
  requireAssignee(task, actor);
  requireStatus(task, "in_progress");

  const criterion = task.done_when[item - 1];
  if (criterion) return criterion;
  const message = `Task ${taskName(task)} has no criterion ${item}: it has ${task.done_when.length}, counted from 1.`;
  throw new Refusal("no-criterion", message, { hint: openCommand(task) });
}

export function proveCriterion(task: Task, actor: string, item: number, proof: string, run?: ProofRun): Task {
  const criterion = criterionToProve(task, actor, item);
  requireText(proof, "A proof", "Name a commit, a CI run or a report that shows the criterion is met.");
  return { ...task, done_when: task.done_when.with(item - 1, { ...criterion, proof, run }) };
}

export function submitForReview(task: Task, actor: string): Task {
  requireAssignee(task, actor);
  requireStatus(task, "in_progress");
  requireProofs(task);
  return { ...task, status: "review", blocker: undefined, deferred: undefined };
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
  return { ...task, status: "done", blocker: undefined, deferred: undefined };
}

export function blockTask(task: Task, actor: string, reason: string): Task {
  if (actor !== task.assignee && actor !== task.coordinator) {
    const message = `${actor} is neither the assignee nor the coordinator of ${taskName(task)}.`;
    throw new Refusal("not-allowed", message, { hint: `Ask ${task.coordinator} to block it.` });
  }
  if (isFinished(task)) {
    throw new Refusal("wrong-status", `Task ${taskName(task)} is ${task.status}, so nothing can block it.`, {
      hint: openCommand(task),
    });
  }
  requireText(reason, "The reason for a block", "Say what the task is waiting for.");
  return { ...task, blocker: reason };
}

export function unblockTask(task: Task, actor: string, dependencies: Task[]): Task {
  requireCoordinator(task, actor);
  if (!task.blocker) {
    throw new Refusal("not-blocked", `Task ${taskName(task)} is not blocked.`, { hint: openCommand(task) });
  }
  if (task.status !== "todo")
    requireStatus(task, "in_progress", isFinished(task) ? openCommand(task) : unblockCommand(task));
  requireDependencies(task, dependencies);
  return { ...task, blocker: undefined, deferred: undefined };
}

/** What clears a block. A task in review has to be returned first. */
export function unblockCommand(task: Pick<Task, "project" | "id" | "status" | "coordinator">): string {
  const step = (verb: string): string =>
    `deskmoot task ${verb} ${task.project}/${task.id} --by ${task.coordinator}`;
  return task.status === "review" ? `${step("return")} && ${step("unblock")}` : step("unblock");
}

function requireDependencies(task: Task, dependencies: Task[]): void {
  const waiting = waitingFor(task, new Map(dependencies.map((other) => [other.id, other])));
  if (waiting.length === 0) return;
  throw new Refusal("waiting", `Task ${taskName(task)} waits for ${waiting.join(", ")} to be finished.`, {
    hint: `deskmoot task open ${task.project}/${waiting[0]}`,
  });
}

export function requireAssignee(task: Task, actor: string): void {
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

export function requireCoordinator(task: Task, actor: string): void {
  if (actor === task.coordinator) return;
  throw new Refusal("not-allowed", `${actor} is not the coordinator of ${taskName(task)}.`, {
    hint: `This step is for ${task.coordinator}.`,
  });
}

export function requireStatus(task: Task, status: Task["status"], hint = openCommand(task)): void {
  if (task.status === status) return;
  throw new Refusal("wrong-status", `The status of ${taskName(task)} is ${task.status}, not ${status}.`, {
    hint,
  });
}

export function requireProofs(task: Task): void {
  const item = task.done_when.findIndex(({ proof }) => !proof?.trim()) + 1;
  if (item === 0) return;

  const prove = `deskmoot task prove ${task.project}/${task.id} --item ${item} --run '<command>'`;
  throw new Refusal("unproven", `Criterion ${item} of ${taskName(task)} has no proof.`, {
    hint:
      task.status === "review" ? `deskmoot task return ${task.project}/${task.id}, then: ${prove}` : prove,
  });
}

export function requireText(text: string, subject: string, hint: string): void {
  if (text.trim() === "") throw new Refusal("empty", `${subject} cannot be empty.`, { hint });
}

export function openCommand(task: Task): string {
  return `deskmoot task open ${task.project}/${task.id}`;
}
