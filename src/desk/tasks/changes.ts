import * as v from "valibot";
import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { type Checkpoint, writeCheckpoint } from "../seats/checkpoint.ts";
import { createSeat, SeatSchema } from "../seats/seat.ts";
import type { Evidence } from "./evidence.ts";
import { proveByChecks, withChecks } from "./proof.ts";
import { addReview, type ReviewAttempt, withdrawReview } from "./reviews.ts";
import { assignTask, completeTask, returnTask, startTask, submitForReview } from "./rules.ts";
import { type CheckRecord, type Landed, StoredTaskSchema, type TaskPlan, TaskRunSchema } from "./schema.ts";
import {
  createTask,
  isFinished,
  landingsOf,
  readDependencies,
  type Task,
  taskName,
  updateTask,
} from "./task.ts";

/** What a run does to its task, through the same rules as a person. Each can be applied twice. */
export type TaskChange =
  | Claim
  | { kind: "checked"; checks: CheckRecord[]; evidence?: Evidence | undefined; visiting?: boolean }
  | { kind: "planned"; plan: TaskPlan }
  | { kind: "submit" }
  /** A `visiting` run only reviews, and does not hold the task. */
  | { kind: "reviewed"; review: ReviewAttempt; visiting?: boolean }
  | { kind: "withdrawn"; review: string; visiting: true }
  | { kind: "return" }
  | { kind: "accept"; by: string; reason: string; commit: string }
  | { kind: "discard"; replaces?: string }
  | ({ kind: "landed" } & Arrival)
  | ({ kind: "checkpoint" } & Pick<Checkpoint, "status" | "summary" | "next_action">);

type Arrival = Pick<Landed, "target" | "commit" | "change">;

export const ClaimSchema = v.object({
  /** The task, if the run makes it. */
  draft: v.optional(StoredTaskSchema),
  /** Made where they are missing. */
  seats: v.array(SeatSchema),
  assignee: v.string(),
  /** All that the task has from now on, if the run brings any. */
  attachments: StoredTaskSchema.entries.attachments,
  run: v.omit(TaskRunSchema, ["root"]),
  /** The run that had the task when this one was planned. */
  replaces: v.optional(v.string()),
});

/** `id` names the task of a run that had none so far. */
type Claim = { kind: "claim"; id?: string } & v.InferOutput<typeof ClaimSchema>;

export interface RunOnTask {
  project: string;
  id: string;
  runId: string;
}

export function applyTaskChange(desk: Store, run: RunOnTask, change: TaskChange): void {
  if (change.kind === "claim") {
    claim(desk, run, change);
    return;
  }

  const task = updateTask(desk, run.project, run.id, (current) => {
    // The branch has moved by then, and the task must say so whoever has it now.
    if (change.kind !== "landed" && !("visiting" in change && change.visiting))
      requireHolder(current, change.kind === "discard" ? change.replaces : run.runId);
    return changed(current, change);
  });

  if (change.kind === "reviewed") addReview(desk, run.project, run.id, change.review);
  if (change.kind === "withdrawn") withdrawReview(desk, run.project, run.id, change.review);
  if (change.kind === "checkpoint" && task.assignee) {
    writeCheckpoint(desk, task.assignee, { ...change, references: [`task:${taskName(task)}`] });
  }
}

function changed(task: Task, change: Exclude<TaskChange, Claim>): Task {
  switch (change.kind) {
    case "checked":
      return { ...withChecks(task, change.checks), ...(change.evidence && { evidence: change.evidence }) };
    case "planned":
      return planned(task, change.plan);
    case "submit":
      return submitted(task);
    case "return":
      return reopened(task);
    case "accept":
      return {
        ...task,
        accepted: { by: change.by, reason: change.reason, commit: change.commit, at: now() },
      };
    case "discard":
      return task.discarded ? task : discarded(task);
    case "landed":
      // A run that is taken up late may report a landing that has since been reverted.
      return task.landed || landingsOf(task).some(({ commit }) => commit === change.commit)
        ? task
        : landed(task, change);
    case "reviewed":
    case "withdrawn":
    case "checkpoint":
      return task;
  }
}

function planned(task: Task, plan: TaskPlan): Task {
  return { ...task, plan, run: task.run && { ...task.run, awaits_plan: !plan.approved || undefined } };
}

function reopened(task: Task): Task {
  return task.status === "review" ? returnTask(task, task.coordinator) : task;
}

function submitted(task: Task): Task {
  const driver = task.assignee ?? task.coordinator;
  // A person's block outlasts a run that was under way.
  const { blocker, deferred } = task;
  return { ...submitForReview(proveByChecks(reopened(task), driver), driver), blocker, deferred };
}

function discarded(task: Task): Task {
  requireUnfinished(task);
  return { ...reopened(task), discarded: { at: now() } };
}

function landed(task: Task, { target, commit, change }: Arrival): Task {
  const done = isFinished(task) ? task : completeTask(submitted(task), task.coordinator);
  return { ...done, discarded: undefined, landed: { target, commit, at: now(), change } };
}

function claim(desk: Store, { project, id, runId }: RunOnTask, change: Claim): void {
  for (const seat of change.seats) createSeat(desk, seat);
  if (change.draft) createTask(desk, { ...change.draft, project, id, run: { ...change.run, root: runId } });

  updateTask(desk, project, id, (current) => {
    if (current.run?.root !== change.replaces) requireHolder(current, runId);

    const started = takeUp(current, change.assignee, readDependencies(desk, current));
    const { attachments = started.attachments } = change;
    return { ...started, attachments, run: { ...change.run, root: runId }, discarded: undefined };
  });
}

/** Assigns and starts a task as far as that is still to do. */
export function takeUp(task: Task, assignee: string, dependencies: Task[]): Task {
  requireUnfinished(task);
  const assigned = task.assignee === assignee ? task : assignTask(task, task.coordinator, assignee);
  return assigned.status === "todo" ? startTask(assigned, assignee, dependencies) : assigned;
}

export function requireHolder(task: Task, runId: string | undefined): void {
  if (task.run?.root === runId) return;
  throw new Refusal("replaced", `Another run has taken over ${taskName(task)}.`, {
    hint: task.run ? `deskmoot job show ${task.run.root}` : `deskmoot run --task ${taskName(task)}`,
  });
}

export function requireUnfinished(task: Task): void {
  if (!isFinished(task)) return;
  throw new Refusal("finished", `Task ${taskName(task)} is ${task.status} already.`, {
    hint: 'Start further work as a new task: deskmoot run "<goal>"',
  });
}
