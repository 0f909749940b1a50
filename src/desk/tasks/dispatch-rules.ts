import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { requireUnfinished } from "./changes.ts";
import { openCommand, requireAssignee } from "./rules.ts";
import type { Dispatch } from "./schema.ts";
import { isFinished, type Task, taskName } from "./task.ts";

export type Alert = "missing_acknowledgement" | "missing_start";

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
