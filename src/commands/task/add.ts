import { resolveAddress } from "../../desk/aliases.ts";
import { withDependencies } from "../../desk/dependencies.ts";
import { governedBaseFor } from "../../desk/lineage.ts";
import { readProject } from "../../desk/project.ts";
import { requireActiveSeat, requireAssignable } from "../../desk/staffing.ts";
import { createTask, readTask, type Task, taskName } from "../../desk/task.ts";
import { amendTask } from "../../desk/task-brief.ts";
import { Refusal } from "../../store/refusal.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { briefFields, briefOf } from "./brief-fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    ...briefFields,
    title: field.text(briefFields.title.help, { required: true }),
    doneWhen: { ...briefFields.doneWhen, required: true },
    coordinator: field.text("The seat that assigns and accepts it", {
      required: true,
      placeholder: "ADDRESS",
    }),
    assignee: field.text("The seat that does the work", { placeholder: "ADDRESS" }),
  },
  examples: [
    "deskmoot task add shop cart --title 'Add a cart' --coordinator main@shop --done-when 'The tests pass'",
  ],
  async run(input, context) {
    const desk = await context.desk();
    readProject(desk, input.task.project);
    const coordinator = resolveAddress(desk, input.coordinator);
    const assignee = input.assignee === undefined ? undefined : resolveAddress(desk, input.assignee);
    requireActiveSeat(desk, coordinator);
    if (assignee) requireAssignable(desk, input.task.project, assignee);

    const blank: Task = { ...input.task, title: "", status: "todo", coordinator, assignee, done_when: [] };
    const task = amendTask(blank, briefOf(blank.project, input));
    const governed_base = assignee
      ? await governedBaseFor(desk, task.project, coordinator, assignee)
      : undefined;

    if (!withDependencies(desk, task, task.depends_on, () => createTask(desk, { ...task, governed_base }))) {
      throw new Refusal("exists", `Task ${taskName(task)} exists already.`, {
        hint: `Choose another id, or change it: deskmoot task amend ${task.project} ${task.id}`,
      });
    }
    return readTask(desk, task.project, task.id);
  },
  text: ({ id }) => id,
});
