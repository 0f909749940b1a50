import type { View } from "../../base/view.ts";
import { STATUSES } from "../../desk/tasks/schema.ts";
import { taskName, taskStatusOf } from "../../desk/tasks/task.ts";
import { type SelectedTask, selectTasks } from "../../features/tasks/select-tasks.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    project: field.optionalPositional("Only this project's tasks"),
    coordinator: field.text("Only tasks that this seat coordinates", { placeholder: "ADDRESS" }),
    assignee: field.text("Only tasks that are assigned to this seat", { placeholder: "ADDRESS" }),
    status: field.choice("Only tasks with this status", [...STATUSES, "discarded"]),
    ready: field.flag("Only todo tasks that are not blocked and wait for no other"),
  },
  examples: [
    "deskmoot task list",
    "deskmoot task list shop --ready",
    "deskmoot task list --status discarded",
  ],
  details: "With --json, each task comes without its body, and with the dependencies that it is waiting for.",

  run: (filter, context) => selectTasks(context, filter),

  text(tasks, view, { project }) {
    const nameOf = (task: SelectedTask): string => (project === undefined ? taskName(task) : task.id);
    return tasks.map((task) => line(nameOf(task), task, view)).join("\n") || "No tasks.";
  },
});

// Scripts split these lines at two spaces, so the cells are not aligned.
function line(name: string, task: SelectedTask, view: View): string {
  const proven = task.done_when.filter(({ proof }) => proof?.trim()).length;
  const cells = [
    view.bold(view.oneLine(name)),
    taskStatusOf(task),
    `proof:${proven}/${task.done_when.length}`,
    view.oneLine(task.title),
    task.waiting.length > 0 && view.yellow(view.oneLine(`waiting:${task.waiting.join(",")}`)),
    task.blocker && view.red(view.oneLine(`blocked:${task.blocker}`)),
  ];
  return cells.filter(Boolean).join("  ");
}
