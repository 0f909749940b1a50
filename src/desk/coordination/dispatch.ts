import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { findMessage } from "../mail/message.ts";
import { mailId } from "../mail/paths.ts";
import { postMessage, requireRoute } from "../mail/post.ts";
import { hasNativeQueue } from "../mail/queue.ts";
import { addParticipants, startThread, type Thread } from "../mail/thread.ts";
import { readSeat } from "../seats/seat.ts";
import { requireUnfinished } from "../tasks/changes.ts";
import { openCommand, requireAssignee, requireCoordinator } from "../tasks/rules.ts";
import type { Dispatch } from "../tasks/schema.ts";
import { isFinished, readTask, type Task, taskName, updateTask, withTaskLock } from "../tasks/task.ts";

const TERMS_LENGTH = 10_000;

export type Terms = Pick<Dispatch, "priority" | "mutation_boundary">;
type TaskId = Pick<Task, "project" | "id">;

/**
 * Assigns a task and posts its dispatch. The task is written first, with the ids of the mail to come, so a
 * killed assignment is never overtaken by a rival, and its repeat sends that very message.
 */
export function dispatchTask(
  desk: Store,
  { project, id, assignee, terms }: TaskId & { assignee: string; terms: Terms },
  assign: (task: Task) => Task,
): Task {
  return withTaskLock(desk, project, id, () => {
    const task = updateTask(desk, project, id, (current) => {
      if (isInterrupted(current, assignee, terms)) return current;

      const assigned = assign(current);
      const dispatch = draftDispatch(assigned, assignee, terms);
      requireDeliverable(desk, assigned, dispatch);
      return { ...assigned, immediate_dispatch: dispatch };
    });
    return send(desk, task);
  });
}

/** Posts the alert for what the assignee has yet to do, unless it was posted before. */
export function observeAssignment(
  desk: Store,
  { project, id }: TaskId,
  actor: string,
): { alert: Alert | null; message: string | null } {
  return withTaskLock(desk, project, id, () => {
    const found = readTask(desk, project, id);
    requireCoordinator(found, actor);
    const alert = missingSignal(found);
    if (!alert) return { alert: null, message: null };

    const task = send(desk, found);
    const dispatch = requireDispatch(task);
    const earlier = dispatch.alerts?.[alert];
    if (earlier) return { alert, message: earlier.message };

    // The id derives from the dispatch alone, so a repeat after a kill finds the alert posted.
    const key = `${dispatch.message}/${alert}`;
    const message = mailId("M", alert, { at: findMessage(desk, dispatch)?.created_at, cause: key });
    // A transfer may have brought a coordinator who is new to the thread.
    addParticipants(desk, dispatch.thread, [actor]);
    post(desk, task, { id: message, label: alert, body: alertText(task, dispatch, alert) });

    const alerts = { ...dispatch.alerts, [alert]: { key, message, observed_at: now() } };
    updateTask(desk, project, id, (current) => ({ ...current, immediate_dispatch: { ...dispatch, alerts } }));
    return { alert, message };
  });
}

function isInterrupted({ immediate_dispatch: dispatch }: Task, assignee: string, terms: Terms): boolean {
  return (
    dispatch?.unsent === true &&
    dispatch.assignee === assignee &&
    dispatch.priority === terms.priority &&
    dispatch.mutation_boundary === terms.mutation_boundary
  );
}

/** Refuses now, while nothing is written, all that the mail would refuse later. */
function requireDeliverable(desk: Store, task: Task, dispatch: Dispatch): void {
  const { assignee, priority, mutation_boundary } = dispatch;
  const hint = "Assign it without --immediate.";
  if (!hasNativeQueue(readSeat(desk, assignee))) {
    throw new Refusal("no-native-queue", `${assignee} has no native queue to take a dispatch.`, {
      hint: `${hint} Or first: deskmoot bind ${assignee} --wake native`,
    });
  }
  if (assignee === task.coordinator) {
    throw new Refusal("not-allowed", `${assignee} cannot send a dispatch to itself.`, { hint });
  }
  if (priority.length + mutation_boundary.length > TERMS_LENGTH) {
    throw new Refusal("too-large", `The priority and the boundary are over ${TERMS_LENGTH} characters.`, {
      hint: "Put the details in the task's body.",
    });
  }
  const thread = threadOf(task, dispatch);
  requireRoute(desk, { thread, from: task.coordinator, to: assignee });
}

function draftDispatch(task: Task, assignee: string, terms: Terms): Dispatch {
  const at = now();
  const origin = { at, cause: `${taskName(task)} ${at}` };
  return {
    thread: mailId("T", subjectOf(task), origin),
    message: mailId("M", "dispatch", origin),
    ...terms,
    assignee,
    status: "dispatched",
    unsent: true,
  };
}

function send(desk: Store, task: Task): Task {
  const { unsent, ...dispatch } = requireDispatch(task);
  if (!unsent) return task;

  startThread(desk, threadOf(task, dispatch));
  post(desk, task, { id: dispatch.message, label: "dispatch", body: dispatchText(task, dispatch) });
  return updateTask(desk, task.project, task.id, (current) => ({ ...current, immediate_dispatch: dispatch }));
}

function post(desk: Store, task: Task, content: { id: string; label: string; body: string }): void {
  const { thread, assignee } = requireDispatch(task);
  postMessage(desk, { ...content, thread, from: task.coordinator, to: [assignee], expectsResult: true });
}

function threadOf(task: Task, { thread, assignee }: Dispatch): Thread {
  const participants = [task.coordinator, assignee];
  return { id: thread, participants, subject: subjectOf(task), state: "open", task: taskName(task) };
}

function subjectOf(task: Task): string {
  return `Immediate assignment ${taskName(task)}`;
}

function dispatchText(task: Task, dispatch: Dispatch): string {
  return [
    `Task: ${taskName(task)}`,
    `Priority: ${dispatch.priority}`,
    `Mutation boundary: ${dispatch.mutation_boundary}`,
    `Acknowledge it: ${acknowledgeCommand(task, dispatch)}`,
    `Then start it, which only you can: ${startCommand(task, dispatch)}`,
  ].join("\n");
}

function alertText(task: Task, dispatch: Dispatch, alert: Alert): string {
  return alert === "missing_start"
    ? `${alert}: ${taskName(task)} is acknowledged but not started. Run: ${startCommand(task, dispatch)}`
    : `${alert}: ${taskName(task)} awaits your word. Run: ${acknowledgeCommand(task, dispatch)}`;
}

function acknowledgeCommand({ project, id }: Task, { message, assignee }: Dispatch): string {
  return `deskmoot task acknowledge ${project}/${id} --dispatch ${message} --by ${assignee}`;
}

function startCommand({ project, id }: Task, { assignee }: Dispatch): string {
  return `deskmoot task start ${project}/${id} --by ${assignee}`;
}

type Alert = "missing_acknowledgement" | "missing_start";

export function requireDispatch(task: Task): Dispatch {
  if (task.immediate_dispatch) return task.immediate_dispatch;
  throw new Refusal("no-dispatch", `Task ${taskName(task)} was not assigned with --immediate.`, {
    hint: openCommand(task),
  });
}

export function acknowledgeDispatch(task: Task, actor: string, message: string): Task {
  requireAssignee(task, actor);
  const dispatch = requireDispatch(task);
  if (message !== dispatch.message) {
    throw new Refusal("wrong-dispatch", `${message} is not the dispatch of ${taskName(task)}.`, {
      hint: `deskmoot message read ${dispatch.message}`,
    });
  }
  requireUnfinished(task);
  if (dispatch.acknowledgement) return task;

  const acknowledgement = { dispatch: message, by: actor, acknowledged_at: now() };
  return { ...task, immediate_dispatch: { ...dispatch, acknowledgement } };
}

/** What the assignee of a dispatched task has yet to do. */
export function missingSignal(task: Task): Alert | undefined {
  const { acknowledgement } = requireDispatch(task);
  if (isFinished(task)) return undefined;
  if (!acknowledgement) return "missing_acknowledgement";
  return task.status === "todo" ? "missing_start" : undefined;
}
