import { findProject, readProject } from "../../desk/projects/project.ts";
import { mainSeat, OPERATOR, parseAddress, resolveAddress } from "../../desk/seats/address.ts";
import { readSeat } from "../../desk/seats/seat.ts";
import { indexByProject, isReady, waitingFor } from "../../desk/tasks/dependencies.ts";
import { listTasks, type TaskRow, taskStatusOf } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";

/** `waiting` holds the ids of the dependencies that are not finished. */
export type SelectedTask = TaskRow & { waiting: string[] };

const NONE = new Map<string, TaskRow>();

type TaskFilter = Partial<Pick<TaskRow, "project" | "coordinator" | "assignee">> & {
  status?: TaskRow["status"] | "discarded";
  ready: boolean;
};

export async function selectTasks(
  context: Context,
  { project, coordinator, assignee, status, ready }: TaskFilter,
): Promise<SelectedTask[]> {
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
    .filter((task) => status === undefined || taskStatusOf(task) === status)
    .filter((task) => !ready || isReady(task, siblingsOf(task)))
    .map((task) => withWaiting(task, waitingFor(task, siblingsOf(task))));
}

/** A spread with one more field takes V8 several times as long, which shows at 10,000 tasks. */
function withWaiting(task: TaskRow, waiting: string[]): SelectedTask {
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
