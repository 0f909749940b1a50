import { readProject } from "../../desk/project.ts";
import { isFinished, listTasks, type TaskRow, taskName } from "../../desk/task.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { warnOfFaults } from "../view/faults.ts";
import type { View } from "../view/view.ts";

/** `waiting` holds the ids of the dependencies that are not finished. */
type Row = TaskRow & { waiting: string[] };

export default defineCommand({
  input: {
    project: field.optionalPositional("Only this project's tasks"),
    coordinator: field.text("Only tasks that this seat coordinates", { placeholder: "ADDRESS" }),
    assignee: field.text("Only tasks that are assigned to this seat", { placeholder: "ADDRESS" }),
  },
  examples: ["deskmoot task list", "deskmoot task list shop --assignee driver.cart@shop"],
  details: "With --json, each task comes without its body, and with the dependencies that it is waiting for.",

  async run({ project, coordinator, assignee }, context) {
    const desk = await context.desk({ orEmpty: true });
    const { rows, faults } = listTasks(desk, project);
    // An empty list must not hide a misspelt project.
    if (project !== undefined && rows.length + faults.length === 0) readProject(desk, project);
    warnOfFaults(context, faults);

    return withWaiting(rows)
      .filter((task) => coordinator === undefined || task.coordinator === coordinator)
      .filter((task) => assignee === undefined || task.assignee === assignee);
  },

  text(tasks, view, { project }) {
    const nameOf = (task: Row): string => (project === undefined ? taskName(task) : task.id);
    return tasks.map((task) => line(nameOf(task), task, view)).join("\n") || "No tasks.";
  },
});

function withWaiting(tasks: TaskRow[]): Row[] {
  const finished = new Set(tasks.filter(isFinished).map(taskName));
  return tasks.map((task) => {
    const dependencies = isFinished(task) ? [] : (task.depends_on ?? []);
    const waiting = dependencies.filter((id) => !finished.has(taskName({ project: task.project, id })));
    return { ...task, waiting };
  });
}

// Scripts split these lines at two spaces, so the cells are not aligned.
function line(name: string, task: Row, view: View): string {
  const proven = task.done_when.filter(({ proof }) => proof?.trim()).length;
  const cells = [
    view.bold(view.oneLine(name)),
    task.status,
    `proof:${proven}/${task.done_when.length}`,
    view.oneLine(task.title),
    task.waiting.length > 0 && view.yellow(view.oneLine(`waiting:${task.waiting.join(",")}`)),
    task.blocker && view.red(view.oneLine(`blocked:${task.blocker}`)),
  ];
  return cells.filter(Boolean).join("  ");
}
