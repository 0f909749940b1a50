import type { View } from "../../base/view.ts";
import { findProject, readProject } from "../../desk/projects/project.ts";
import { mainSeat, OPERATOR, parseAddress, resolveAddress } from "../../desk/seats/address.ts";
import { readSeat } from "../../desk/seats/seat.ts";
import { indexByProject, isReady, waitingFor } from "../../desk/tasks/dependencies.ts";
import { STATUSES } from "../../desk/tasks/schema.ts";
import { listTasks, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

/** `waiting` holds the ids of the dependencies that are not finished. */
type Row = TaskRow & { waiting: string[] };

const NONE = new Map<string, TaskRow>();

export default defineCommand({
  input: {
    project: field.optionalPositional("Only this project's tasks"),
    coordinator: field.text("Only tasks that this seat coordinates", { placeholder: "ADDRESS" }),
    assignee: field.text("Only tasks that are assigned to this seat", { placeholder: "ADDRESS" }),
    status: field.choice("Only tasks with this status", STATUSES),
    ready: field.flag("Only todo tasks that are not blocked and wait for no other"),
  },
  examples: [
    "deskmoot task list shop --ready",
    "deskmoot task list",
    "deskmoot task list shop --assignee driver.cart@shop",
  ],
  details: "With --json, each task comes without its body, and with the dependencies that it is waiting for.",

  async run({ project, coordinator, assignee, status, ready }, context) {
    const desk = await context.desk({ orEmpty: true });
    const { rows, faults } = listTasks(desk, project);
    // An empty list must not hide a misspelt project.
    if (project !== undefined && rows.length + faults.length === 0) readProject(desk, project);
    warnOfFaults(context, faults);

    const needed = new Set(rows.flatMap((task) => task.depends_on ?? []));
    const byProject = indexByProject(rows.filter(({ id }) => needed.has(id)));
    const siblingsOf = (task: TaskRow): Map<string, TaskRow> => byProject.get(task.project) ?? NONE;
    const isCoordinator = matcher(desk, rows, "coordinator", coordinator);
    const isAssignee = matcher(desk, rows, "assignee", assignee);
    return rows
      .filter((task) => isCoordinator(task) && isAssignee(task))
      .filter((task) => status === undefined || task.status === status)
      .filter((task) => !ready || isReady(task, siblingsOf(task)))
      .map((task) => withWaiting(task, waitingFor(task, siblingsOf(task))));
  },

  text(tasks, view, { project }) {
    const nameOf = (task: Row): string => (project === undefined ? taskName(task) : task.id);
    return tasks.map((task) => line(nameOf(task), task, view)).join("\n") || "No tasks.";
  },
});

/** A spread with one more field takes V8 several times as long, which shows at 10,000 tasks. */
function withWaiting(task: TaskRow, waiting: string[]): Row {
  return Object.assign({}, task, { waiting });
}

function matcher(
  desk: Store,
  tasks: TaskRow[],
  part: "coordinator" | "assignee",
  given: string | undefined,
): (task: TaskRow) => boolean {
  if (given === undefined) return () => true;

  const wanted = resolveAddress(desk, given);
  const matches = (task: TaskRow): boolean => task[part] === wanted;
  // An empty list must not hide a misspelt seat. The operator and a project's main seat need no record.
  const { project } = parseAddress(wanted);
  const isMain = wanted === mainSeat(project) && findProject(desk, project) !== undefined;
  if (wanted !== OPERATOR && !isMain && !tasks.some(matches)) readSeat(desk, wanted);
  return matches;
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
