import { groupBy } from "../../base/collections.ts";
import { waitingFor } from "../../desk/tasks/dependencies.ts";
import { unblockCommand } from "../../desk/tasks/rules.ts";
import { isFinished, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { BacklogEntry } from "./flow/options.ts";

/** Why a task does not begin, and the way forward. */
export interface TaskHold {
  reason: string;
  hint?: string;
}

/** `open`: its job is still to end. `again`: that never began the task, which may now. `over`: it had its turn. */
export type EntryState = "open" | "again" | "over";

/** What in a task's own record keeps a backlog away from it. */
export function leftAlone(task: TaskRow): TaskHold | undefined {
  const byHand = `deskmoot run --task ${taskName(task)}`;

  if (isFinished(task)) return { reason: `It is ${task.status} already.` };
  if (task.discarded) return { reason: "It was discarded.", hint: byHand };
  if (task.blocker) return { reason: `Blocked: ${task.blocker}`, hint: unblockCommand(task) };
  if (task.status === "review") return { reason: `In review, for ${task.coordinator} to judge.` };
  if (task.status !== "todo" || task.immediate_dispatch?.acknowledgement) {
    return { reason: `${task.assignee ?? task.coordinator} has it in hand.` };
  }
  return task.run && { reason: "It has been run before.", hint: byHand };
}

/** The entries to add: every task that is ready, or will be once those before it have landed. */
export function furtherEntries(
  tasks: TaskRow[],
  entries: BacklogEntry[],
  stateOf: (entry: BacklogEntry) => EntryState,
): BacklogEntry[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const latest = new Map(entries.map((entry) => [entry.task, entry]));
  const keys = new Map<string, string>();
  const lastOfSeat = new Map<string | undefined, string>();

  const enter = ({ key, task }: BacklogEntry): void => {
    const seat = byId.get(task)?.assignee;
    keys.set(task, key);
    if (seat !== undefined) lastOfSeat.set(seat, key);
  };
  for (const entry of entries) if (stateOf(entry) === "open") enter(entry);

  const candidates = tasks.filter((task) => {
    const earlier = latest.get(task.id);
    return !leftAlone(task) && (!earlier || stateOf(earlier) === "again");
  });
  const unentered = (task: TaskRow): string[] => waitingFor(task, byId).filter((id) => !keys.has(id));

  return inDependencyOrder(candidates, unentered).map((task, index) => {
    // A seat has one branch and one worktree, so its tasks take turns.
    const needs = [...waitingFor(task, byId).map((id) => keys.get(id)), lastOfSeat.get(task.assignee)];
    const entry = {
      key: `task-${String(entries.length + index + 1).padStart(4, "0")}`,
      task: task.id,
      needs: [...new Set(needs.filter((key) => key !== undefined))],
    };
    enter(entry);
    return entry;
  });
}

/** Leaves out a task that waits for one which is not among them, or for itself. */
function inDependencyOrder(tasks: TaskRow[], awaitedBy: (task: TaskRow) => string[]): TaskRow[] {
  const waits = tasks.map((task) => ({ task, awaited: new Set(awaitedBy(task)) }));
  const ordered = waits.filter(({ awaited }) => awaited.size === 0).map(({ task }) => task);
  const waiters = groupBy(
    waits.flatMap((wait) => [...wait.awaited].map((id) => ({ id, ...wait }))),
    ({ id }) => id,
  );

  // An array's iterator also visits what is pushed on the way.
  for (const { id } of ordered) {
    for (const { task, awaited } of waiters.get(id) ?? []) {
      awaited.delete(id);
      if (awaited.size === 0) ordered.push(task);
    }
  }
  return ordered;
}
