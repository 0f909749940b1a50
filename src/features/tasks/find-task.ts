import { existsSync } from "node:fs";
import { basename } from "node:path";
import { oneLine } from "../../base/columns.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { Refusal, unlessRefused } from "../../base/refusal.ts";
import { noSuch } from "../../desk/missing.ts";
import { projectFolders } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import {
  findTask,
  isLive,
  listTasks,
  type TaskRow,
  taskFile,
  taskIds,
  taskName,
} from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";

const LISTED_CHOICES = 10;
const TITLE_WIDTH = 60;

type TaskName = Pick<TaskRow, "project" | "id">;

/** Where a person stands, and how to tell them which task was taken. `repo` is `--repo`, and `project` a project that the command names. */
export type Asker = Pick<Context, "cwd" | "env" | "note" | "warn"> & { repo?: string; project?: string };

/** Which tasks a command can mean when none is named. */
export interface TaskFit {
  /** Completes "No task is …". */
  state: string;
  /** Of these, the first that any task passes decides. */
  tests: ((task: TaskRow) => boolean)[];
}

interface Scope {
  /** Absent outside a project's repository, where the whole Desk is searched. */
  project?: string;
  /** The linked worktree around the asker. */
  worktree?: string;
  /** The asker is in a repository that is no project, and would not expect another one's task. */
  isUnknownRepository?: boolean;
}

/** The task that `project/id`, an id, or the beginning of either means. A full name lists and reads nothing. */
export async function matchTask(desk: Store, typed: string, asker: Asker): Promise<TaskName | undefined> {
  const [named, begun = ""] = typed.includes("/") ? typed.split(/\/(.*)/s) : [undefined, typed];
  if (begun === "") return undefined;
  if (named && isOnFile(desk, { project: named, id: begun })) return { project: named, id: begun };

  const scope: Scope = named === undefined ? await scopeOf(desk, asker) : { project: named };
  const names = namesIn(desk, scope.project);
  const exact = names.filter(({ id }) => id === begun);
  // With the second word of `<project> <task>` forgotten, `shop` must not become `shopping-list`.
  const mayComplete = exact.length === 0 && (named !== undefined || !isProject(desk, begun));
  const matches = mayComplete ? names.filter(({ id }) => id.startsWith(begun)) : exact;

  const [only] = matches;
  if (!only) return undefined;
  if (scope.isUnknownRepository) throw notInThisRepository(desk, matches);
  if (matches.length > 1) throw choose(desk, `${typed} could mean ${matches.length} tasks.`, matches);
  return only.id === begun && scope.project ? only : announced(only, asker);
}

/** As `matchTask`, but a name that means nothing is refused: here, or by whoever reads that task. */
export async function requireTaskName(desk: Store, id: string, asker: Asker): Promise<TaskName> {
  const match = await matchTask(desk, id, asker);
  if (match) return match;

  if (isProject(desk, id)) {
    throw new Refusal("not-found", `${id} is a project, not a task.`, { hint: `deskmoot task list ${id}` });
  }
  const { project } = await scopeOf(desk, asker);
  if (project) return { project, id };

  const ids = namesIn(desk, undefined).map((name) => name.id);
  throw noSuch("task", id, ids, "deskmoot task list");
}

/** The task that is meant by no name: that of the worktree around the asker, or else the only one that fits. */
export async function impliedTask(desk: Store, fit: TaskFit, asker: Asker): Promise<TaskName> {
  const scope = await scopeOf(desk, asker);
  const { rows, faults } = listTasks(desk, scope.project);
  warnOfFaults(asker, faults);

  const own = await tasksAt(desk, scope, rows);
  const matches = own.length === 1 ? own : fitting(own.length > 0 ? own : rows, fit);

  const [only] = matches;
  if (!only) throw new Refusal("not-found", `No task is ${fit.state}.`, { hint: "deskmoot status" });
  if (scope.isUnknownRepository) throw notInThisRepository(desk, matches);
  if (matches.length > 1)
    throw choose(
      desk,
      `${matches.length} tasks are ${fit.state}, and you did not say which one you mean.`,
      matches,
    );
  return announced(only, asker);
}

/** The unfinished task that was run in the worktree around the asker, if there is one. */
export async function taskOfWorktree(desk: Store, asker: Asker): Promise<TaskName | undefined> {
  const scope = await scopeOf(desk, asker);
  if (!scope.worktree) return undefined;

  const own = await tasksAt(desk, scope, listTasks(desk, scope.project).rows);
  const [only, ...others] = own.filter((task) => isLive(task) && task.run);
  return only && others.length === 0 ? announced(only, asker) : undefined;
}

/** The tasks of the repository around the asker, or all of them where there is no repository. */
export async function tasksAround(desk: Store, asker: Pick<Asker, "cwd" | "env">): Promise<TaskRow[]> {
  const { project, isUnknownRepository } = await scopeOf(desk, asker);
  return isUnknownRepository ? [] : listTasks(desk, project).rows;
}

export function isProject(desk: Store, word: string): boolean {
  return desk.names("work").includes(word);
}

function isOnFile(desk: Store, { project, id }: TaskName): boolean {
  return unlessRefused(() => existsSync(desk.path(taskFile(project, id)))) ?? false;
}

/** By the files' names, so that a task which cannot be read still makes a beginning ambiguous. */
function namesIn(desk: Store, project: string | undefined): TaskName[] {
  return projectFolders(desk, project).flatMap((folder) =>
    taskIds(desk, folder).map((id) => ({ project: basename(folder), id })),
  );
}

async function scopeOf(desk: Store, asker: Omit<Asker, "note" | "warn">): Promise<Scope> {
  const { cwd, env, repo } = asker;
  if (asker.project) return { project: asker.project };

  // A full name needs none of Git's code.
  const { findRepository } = await import("../../git/repository.ts");
  const { findProjectFor } = await import("../../engine/projects/projects.ts");

  const around = repo === undefined ? await findRepository(cwd) : undefined;
  if (repo === undefined && !around) return {};

  const project = (await findProjectFor(desk, repo, cwd, env))?.project;
  if (!project) return { isUnknownRepository: !isWithin(realPath(desk.root), realPath(cwd)) };
  return { project, worktree: around?.checkout === around?.primary ? undefined : around?.checkout };
}

/** The tasks that are worked on in the scope's worktree, by their assignee or by a candidate. */
async function tasksAt(desk: Store, { project, worktree }: Scope, tasks: TaskRow[]): Promise<TaskRow[]> {
  if (!worktree) return [];
  const here = realPath(worktree);

  const seats = listSeats(desk, project).rows.filter((seat) => realPath(seat.worktree) === here);
  const assigned = tasks.filter(({ assignee }) => seats.some(({ address }) => address === assignee));
  if (assigned.length > 0) return assigned;

  const { findContest } = await import("./contest.ts");
  const isCandidateHere = (task: TaskRow): boolean =>
    findContest(desk, task)?.candidates.some(({ place }) => realPath(place.worktree) === here) ?? false;
  return tasks.filter((task) => isLive(task) && isCandidateHere(task));
}

function fitting(tasks: TaskRow[], { tests }: TaskFit): TaskRow[] {
  return tests.map((test) => tasks.filter(test)).find((passed) => passed.length > 0) ?? [];
}

function announced({ project, id }: TaskName, { note }: Asker): TaskName {
  note(`Taking ${taskName({ project, id })}.`);
  return { project, id };
}

function notInThisRepository(desk: Store, others: TaskName[]): Refusal {
  return choose(desk, "This repository has no tasks, so a task needs its project.", others, "not-found");
}

function choose(desk: Store, message: string, choices: TaskName[], code = "ambiguous"): Refusal {
  const lines = choices.slice(0, LISTED_CHOICES).map((name) => {
    const title = unlessRefused(() => findTask(desk, name.project, name.id))?.title ?? "";
    return `  ${taskName(name)}  ${oneLine(title, TITLE_WIDTH)}`.trimEnd();
  });
  const hidden = choices.length - lines.length;
  const rest = hidden > 0 ? [`  and ${hidden} more: deskmoot task list`] : [];
  return new Refusal(code, message, { hint: ["Name one:", ...lines, ...rest].join("\n") });
}
