import { Refusal } from "../../../base/refusal.ts";
import { readProject } from "../../../desk/projects/project.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { governedBaseFor } from "../../../desk/seats/lineage.ts";
import { requireActiveSeat, requireAssignable } from "../../../desk/seats/seat.ts";
import { amendTask, type BriefChange } from "../../../desk/tasks/brief.ts";
import { withDependencies } from "../../../desk/tasks/dependencies.ts";
import { createTask, readTask, type Task, taskName } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { readsIgnoredFile } from "../../../integrations/jev/withheld.ts";

export async function addTask(
  name: Pick<Task, "project" | "id">,
  brief: BriefChange,
  seats: { coordinator: string; assignee?: string },
  context: Context,
): Promise<Task> {
  const desk = await context.desk();
  readProject(desk, name.project);
  const coordinator = resolveAddress(desk, seats.coordinator);
  const assignee = seats.assignee === undefined ? undefined : resolveAddress(desk, seats.assignee);
  requireActiveSeat(desk, coordinator);
  if (assignee) requireAssignable(desk, name.project, assignee);

  const withheld = await readsIgnoredFile(context);
  const blank: Task = { ...name, title: "", status: "todo", coordinator, assignee, done_when: [] };
  const task = amendTask({ ...blank, withheld }, brief);
  const governed_base = assignee
    ? await governedBaseFor(desk, task.project, coordinator, assignee)
    : undefined;

  if (!withDependencies(desk, task, task.depends_on, () => createTask(desk, { ...task, governed_base }))) {
    throw new Refusal("exists", `Task ${taskName(task)} exists already.`, {
      hint: `Choose another id, or change it: deskmoot task amend ${task.project} ${task.id}`,
    });
  }
  return readTask(desk, task.project, task.id);
}
