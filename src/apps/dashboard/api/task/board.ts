import { cut } from "../../../../base/wording.ts";
import { indexByProject, isReady, waitingFor } from "../../../../desk/tasks/dependencies.ts";
import { proofStanding } from "../../../../desk/tasks/proof.ts";
import { isLive, listTasks, type TaskRow, taskName, taskStatusOf } from "../../../../desk/tasks/task.ts";
import { findRun } from "../../../../engine/records/run.ts";
import { type Fault, readOrNoteFault } from "../../../../features/status/attention.ts";
import { type PresentRun, presentRun } from "../../../../features/status/present-run.ts";
import type { TaskSummary } from "../../../../features/status/task-summary.ts";
import { matcher, type Page, pageOf, type Scope } from "../query.ts";

export const COLUMNS = ["todo", "in_progress", "review", "done", "closed"] as const;
export const CONDITIONS = ["ready", "blocked", "waiting", "unassigned"] as const;

const CARDS_IN_A_COLUMN = 20;
const CARDS_IN_A_PAGE = 60;
const LONGEST_TEXT = 300;

export type ColumnName = (typeof COLUMNS)[number];

export interface BoardFilter {
  q?: string;
  project?: string;
  only?: (typeof CONDITIONS)[number];
  /** Shows this column alone, page by page. */
  state?: ColumnName;
  page: number;
}

export type Card = Omit<TaskSummary, "next" | "coordinator"> & {
  run: PresentRun["standing"] | null;
  landed_at: string | null;
};

export interface TaskBoard {
  columns: ({ name: ColumnName } & Page<Card>)[];
  /** Whatever the filter. */
  total: number;
  projects: string[];
  faults: Fault[];
}

export async function readBoard(scope: Scope, filter: BoardFilter): Promise<TaskBoard> {
  const { rows, faults } = listTasks(scope.desk);
  const byProject = indexByProject(rows);
  const siblingsOf = (task: TaskRow): Map<string, TaskRow> => byProject.get(task.project) ?? new Map();

  const matches = matcher(filter.q);
  const matching = rows
    .filter((task) => filter.project === undefined || task.project === filter.project)
    .filter((task) => meets(task, filter.only, siblingsOf(task)))
    .filter((task) => !filter.q || matches([taskName(task), task.title, task.assignee, task.blocker]));

  const names = filter.state ? [filter.state] : COLUMNS;
  const [page, pageSize] = filter.state ? [filter.page, CARDS_IN_A_PAGE] : [1, CARDS_IN_A_COLUMN];
  const toCard = async (task: TaskRow): Promise<Card> =>
    cardOf(task, waitingFor(task, siblingsOf(task)), await standingOfRun(scope, task, faults));
  const columns = await Promise.all(
    names.map(async (name) => {
      const shown = pageOf(
        matching.filter((task) => columnOf(task) === name).sort(byUrgency),
        page,
        pageSize,
      );
      return { name, ...shown, rows: await Promise.all(shown.rows.map(toCard)) };
    }),
  );

  const projects = [...byProject.keys()].sort();
  return { columns, total: rows.length, projects, faults };
}

function columnOf(task: TaskRow): ColumnName {
  const standing = taskStatusOf(task);
  return COLUMNS.find((name) => name === standing) ?? "closed";
}

function meets(task: TaskRow, only: BoardFilter["only"], siblings: Map<string, TaskRow>): boolean {
  if (only === undefined) return true;
  if (!isLive(task)) return false;

  if (only === "ready") return isReady(task, siblings);
  if (only === "waiting") return waitingFor(task, siblings).length > 0;
  return only === "blocked" ? Boolean(task.blocker) : task.assignee === undefined;
}

/** Blocked tasks come first, and of those that landed the latest. */
function byUrgency(one: TaskRow, other: TaskRow): number {
  const [landed, otherLanded] = [one.landed?.at ?? "", other.landed?.at ?? ""];
  if (landed !== otherLanded) return landed < otherLanded ? 1 : -1;
  return Number(Boolean(other.blocker)) - Number(Boolean(one.blocker));
}

async function standingOfRun({ desk, context }: Scope, task: TaskRow, faults: Fault[]): Promise<Card["run"]> {
  const id = isLive(task) ? task.run?.root : undefined;
  const run = id && readOrNoteFault(faults, `jobs/${id}.yaml`, () => findRun(desk, id));
  return run ? (await presentRun(desk, run, context)).standing : null;
}

function cardOf(task: TaskRow, waiting: string[], run: Card["run"]): Card {
  return {
    project: task.project,
    id: task.id,
    title: cut(task.title, LONGEST_TEXT),
    status: taskStatusOf(task),
    assignee: task.assignee ?? null,
    proven: task.done_when.filter((criterion) => proofStanding(task.status, criterion) === "proven").length,
    criteria: task.done_when.length,
    waiting,
    blocker: isLive(task) && task.blocker ? cut(task.blocker, LONGEST_TEXT) : null,
    run,
    landed_at: task.landed?.at ?? null,
  };
}
