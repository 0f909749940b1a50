import { Refusal } from "../../base/refusal.ts";
import { dispatchTask, type Terms } from "../../desk/coordination/dispatch.ts";
import { requireRetirableWith, wasCutShort } from "../../desk/coordination/retirement.ts";
import { governedBaseFor } from "../../desk/seats/lineage.ts";
import { readSeat, requireAssignable } from "../../desk/seats/seat.ts";
import { assignTask, completeTask, requireCoordinator } from "../../desk/tasks/rules.ts";
import { readTask, type Task, taskName, updateTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { requireProfileApproval } from "../../integrations/atdd-bun/workflow-profile.ts";
import type { Store } from "../../store/store.ts";

/** With `terms`, a dispatch to the assignee is stored too. */
export async function assignToSeat(
  desk: Store,
  { project, id }: Pick<Task, "project" | "id">,
  { actor, assignee, terms }: { actor: string; assignee: string; terms?: Terms },
): Promise<Task> {
  requireCoordinator(readTask(desk, project, id), actor);

  // Git is asked before the task is locked, as that lock is only for quick steps.
  requireAssignable(desk, project, assignee);
  const base = await governedBaseFor(desk, project, actor, assignee);
  const assign = (task: Task): Task => {
    requireAssignable(desk, project, assignee);
    return { ...assignTask(task, actor, assignee), governed_base: task.governed_base ?? base };
  };

  if (!terms) return updateTask(desk, project, id, assign);
  return dispatchTask(desk, { project, id, assignee, terms }, assign);
}

export async function finishTask(desk: Store, task: Task, actor: string): Promise<Task> {
  completeTask(task, actor);
  await requireProfileApproval(desk, task);
  return updateTask(desk, task.project, task.id, (current) => completeTask(current, actor));
}

/** The task is done only if its driver can be retired. A repeat finishes what a kill cut short. */
export async function finishAndRetire(
  context: Context,
  desk: Store,
  task: Task,
  actor: string,
): Promise<Task> {
  const { project, id } = task;
  const name = taskName(task);
  if (task.assignee === undefined) {
    throw new Refusal("no-assignee", `Task ${name} has no assignee to retire.`, {
      hint: "Leave out --retire-assignee.",
    });
  }

  const address = task.assignee;
  const isResumed = (current: Task): boolean =>
    current.status === "done" &&
    current.coordinator === actor &&
    wasCutShort(desk, readSeat(desk, address), name);
  const complete = (current: Task): Task => (isResumed(current) ? current : completeTask(current, actor));

  complete(task);
  await requireProfileApproval(desk, task);

  const { retireSeat } = await import("../live-seats/retire.ts");
  await retireSeat(context, desk, {
    address,
    admit(seat, tasks) {
      complete(readTask(desk, project, id));
      requireRetirableWith(seat, tasks, name);
      return name;
    },
    conclude: () => updateTask(desk, project, id, complete),
  });
  return readTask(desk, project, id);
}
