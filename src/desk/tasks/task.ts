import { requireName } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { projectFolder, projectFolders, readProject } from "../projects/project.ts";
import { presentAddresses, type Resolve } from "../seats/address.ts";
import { findSeat, type Seat } from "../seats/seat.ts";
import { type Landed, type StoredTask, StoredTaskSchema } from "./schema.ts";

/** `project` and `id` come from the file's path, and are never stored in it. */
export type Task = StoredTask & { project: string; id: string };

// `Omit` would lose every named field to the index signature that admits unknown ones.
export type TaskRow = { [Field in keyof Task as Exclude<Field, "body">]: Task[Field] };

const TASK: RecordKind<StoredTask> = { noun: "task", schema: StoredTaskSchema };

export function taskName(task: Pick<Task, "project" | "id">): string {
  return `${task.project}/${task.id}`;
}

export function isFinished(task: Pick<Task, "status">): boolean {
  return task.status === "done" || task.status === "superseded" || task.status === "rejected";
}

/** Every landing of the task, oldest first, those that were reverted too. */
export function landingsOf({ landed, reverts = [] }: Pick<Task, "landed" | "reverts">): Landed[] {
  return [...reverts.map((revert) => revert.landed), ...(landed ? [landed] : [])];
}

/** The path of a task's files, up to their ending. */
export function taskStem(project: string, id: string): string {
  if (/\.reviews$/i.test(id)) {
    throw new Refusal(
      "bad-name",
      `The task id ${id} ends in .reviews, which marks a task's file of reviews.`,
      {
        hint: "Choose an id with another ending.",
      },
    );
  }
  return `${projectFolder(project)}/tasks/${requireName("task", id)}`;
}

export function taskFile(project: string, id: string): string {
  return `${taskStem(project, id)}.yaml`;
}

export function findTask(desk: Store, project: string, id: string): Task | undefined {
  const stored = desk.find(TASK, taskFile(project, id));
  return stored && withPresentSeats({ ...stored, project, id }, presentAddresses(desk));
}

export function readTask(desk: Store, project: string, id: string): Task {
  const task = findTask(desk, project, id);
  if (!task) throw noSuchTask(desk, project, id);
  return task;
}

export function createTask(desk: Store, { project, id, ...stored }: Task): boolean {
  const file = taskFile(project, id);
  if (!/^[A-Za-z0-9][A-Za-z0-9._-]*$/.test(id)) {
    throw new Refusal("bad-name", `${JSON.stringify(id)} cannot be a task id.`, {
      hint: "Start with a letter or digit, and use only A-Z, a-z, 0-9, dots, hyphens and underscores.",
    });
  }
  return desk.create(TASK, file, { ...stored, schema: "atdd-workflow/task/v1" });
}

export function updateTask(desk: Store, project: string, id: string, change: (task: Task) => Task): Task {
  const resolve = presentAddresses(desk);
  const saved = desk.update(TASK, taskFile(project, id), (stored) => {
    if (!stored) throw noSuchTask(desk, project, id);

    const task = withPresentSeats({ ...stored, project, id }, resolve);
    const changed = change(task);
    if (changed === task) return stored;

    // What the file calls a seat stays as it is, and so do fields named `project` and `id`.
    const { coordinator } = changed.coordinator === task.coordinator ? stored : changed;
    const { assignee } = changed.assignee === task.assignee ? stored : changed;
    return { ...changed, coordinator, assignee, project: stored.project, id: stored.id };
  });
  return withPresentSeats({ ...saved, project, id }, resolve);
}

function withPresentSeats<T extends TaskRow>(task: T, resolve: Resolve | undefined): T {
  if (!resolve) return task;
  const { coordinator, assignee } = task;
  return { ...task, coordinator: resolve(coordinator), ...(assignee && { assignee: resolve(assignee) }) };
}

/** Holds the task's lock across several synchronous steps, which may update it. */
export function withTaskLock<R>(desk: Store, project: string, id: string, work: () => R): R {
  return desk.locked(taskFile(project, id), work);
}

/** Those that are on file. */
export function readDependencies(desk: Store, task: Task): Task[] {
  return (task.depends_on ?? []).flatMap((id) => findTask(desk, task.project, id) ?? []);
}

export function listTasks(desk: Store, project?: string): Listing<TaskRow> {
  const files = projectFolders(desk, project).flatMap((folder) =>
    taskIds(desk, folder).map((id) => `${folder}/tasks/${id}.yaml`),
  );
  const { rows, faults } = desk.list(
    TASK,
    project === undefined ? "tasks" : `tasks/${project}`,
    files,
    toRow,
  );
  const resolve = presentAddresses(desk);
  return { rows: resolve ? rows.map((task) => withPresentSeats(task, resolve)) : rows, faults };
}

function toRow({ body: _body, ...stored }: StoredTask, file: string): TaskRow {
  const [, project = "", , name = ""] = file.split("/");
  return { ...stored, project, id: name.slice(0, -".yaml".length) };
}

export function taskIds(desk: Store, folder: string): string[] {
  return desk.ids(`${folder}/tasks`).filter((id) => !id.endsWith(".reviews"));
}

function noSuchTask(desk: Store, project: string, id: string): Refusal {
  const known = taskIds(desk, projectFolder(project));
  // With no task at all, a misspelt project is the likelier cause, and this refuses with that.
  if (known.length === 0) readProject(desk, project);

  const names = known.map((other) => taskName({ project, id: other }));
  const typed = taskName({ project, id });
  // A run's task ends in a suffix that nobody remembers.
  const [begun, ...others] = names.filter((name) => name.startsWith(`${typed}-`));
  const hint = begun && others.length === 0 ? `Did you mean ${begun}?` : `deskmoot task list ${project}`;
  return noSuch("task", typed, names, hint);
}

/** Somebody may yet work on it. */
export function isLive(task: TaskRow): boolean {
  return !isFinished(task) && !task.discarded;
}

/** The status that people are shown. A discarded task keeps its stored one, since it can be taken up again. */
export function taskStatusOf(task: TaskRow): TaskRow["status"] | "discarded" {
  return task.discarded && !isFinished(task) ? "discarded" : task.status;
}

export function alreadyFinished(task: TaskRow): Refusal {
  return new Refusal("finished", `Task ${taskName(task)} is ${task.status} already.`, {
    hint: `deskmoot status task ${task.project}/${task.id}`,
  });
}

export function findAssignee(desk: Store, { assignee }: Pick<Task, "assignee">): Seat | undefined {
  return assignee === undefined ? undefined : findSeat(desk, assignee);
}
