import { Refusal, UsageError } from "../../../base/refusal.ts";
import { convert } from "../../../commands/call/field-values.ts";
import { field, type TaskName } from "../../../commands/call/fields.ts";
import type { AddInput } from "../../../commands/task/adding-fields.ts";
import { briefOf } from "../../../commands/task/brief-fields.ts";
import { readProject } from "../../../desk/projects/project.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { governedBaseFor } from "../../../desk/seats/lineage.ts";
import { requireActiveSeat, requireAssignable } from "../../../desk/seats/seat.ts";
import { amendTask } from "../../../desk/tasks/brief.ts";
import { withDependencies } from "../../../desk/tasks/dependencies.ts";
import { createTask, readTask, type Task, taskName } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { readsIgnoredFile } from "../../../integrations/jev/withheld.ts";

export async function addByFlags(input: AddInput, context: Context): Promise<Task> {
  if (input.task.length === 0) throw missing("<project> <task>");
  const name = convert([input.task.join("/")], field.task(), "task") as TaskName;
  if (input.title === undefined) throw missing("--title");
  if (input.doneWhen.length === 0) throw missing("--done-when");
  if (input.coordinator === undefined) throw missing("--coordinator");

  const desk = await context.desk();
  readProject(desk, name.project);
  const coordinator = resolveAddress(desk, input.coordinator);
  const assignee = input.assignee === undefined ? undefined : resolveAddress(desk, input.assignee);
  requireActiveSeat(desk, coordinator);
  if (assignee) requireAssignable(desk, name.project, assignee);

  const withheld = await readsIgnoredFile(context);
  const blank: Task = { ...name, title: "", status: "todo", coordinator, assignee, done_when: [] };
  const task = amendTask({ ...blank, withheld }, briefOf(blank.project, input));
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

function missing(what: string): UsageError {
  return new UsageError(`Missing ${what}.`);
}
