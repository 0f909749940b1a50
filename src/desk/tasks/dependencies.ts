import { dependencyOrder } from "../../base/dependency-order.ts";
import { Refusal } from "../../base/refusal.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Store } from "../../store/store.ts";
import { projectFolder } from "../projects/project.ts";
import { findTask, isFinished, readTask, type Task, type TaskRow, taskName } from "./task.ts";

/** One lock covers a project's dependencies, since two changes that are each harmless can close a cycle. */
export function withGraphLock<R>(desk: Store, project: string, work: () => R): R {
  return desk.locked(`${projectFolder(project)}/dependencies`, work);
}

/** Runs `write` if the task may depend on `dependsOn`. */
export function withDependencies<R>(
  desk: Store,
  { project, id }: Pick<Task, "project" | "id">,
  dependsOn: string[] | undefined,
  write: () => R,
): R {
  if (!dependsOn?.length) return write();

  return withGraphLock(desk, project, () => {
    for (const other of dependsOn) if (other !== id) readTask(desk, project, other);

    const cycle = cycleThrough(id, dependsOn, (other) => findTask(desk, project, other)?.depends_on ?? []);
    if (!cycle) return write();
    const message = `Task ${taskName({ project, id })} would wait for itself: ${cycle.join(" → ")}.`;
    throw new Refusal("dependency-cycle", message, { hint: "Leave out one of these dependencies." });
  });
}

/** One cycle for each task that closes any. A finished task holds nobody up, so it is part of none. */
export function cyclesAmong(tasks: TaskRow[]): { task: TaskRow; shown: string }[] {
  const open = tasks.filter((task) => !isFinished(task));
  const needs = new Map(
    open.map((task) => [taskName(task), (task.depends_on ?? []).map((id) => taskName({ ...task, id }))]),
  );
  const closed = new Map(dependencyOrder(needs).cycles.map(({ name, shown }) => [name, shown]));

  return open.flatMap((task) => {
    const shown = closed.get(taskName(task));
    return shown ? [{ task, shown }] : [];
  });
}

/** The shortest way from `id` back to itself, if it came to depend on `dependsOn`. */
export function cycleThrough(
  id: string,
  dependsOn: string[],
  dependenciesOf: (id: string) => string[],
): string[] | undefined {
  const reachedFrom = new Map<string, string | undefined>(dependsOn.map((other) => [other, undefined]));

  for (const current of reachedFrom.keys()) {
    // On macOS, another letter case names the same task.
    if (foldCase(current) === foldCase(id)) {
      const way: string[] = [];
      for (let step: string | undefined = current; step !== undefined; step = reachedFrom.get(step))
        way.push(step);
      return [id, ...way.reverse()];
    }
    for (const next of dependenciesOf(current)) if (!reachedFrom.has(next)) reachedFrom.set(next, current);
  }
  return undefined;
}

type Standing = Pick<Task, "status" | "depends_on" | "blocker" | "discarded">;

/** The tasks of one project, under their bare ids. */
type TasksById = ReadonlyMap<string, Pick<Task, "status">>;

export function indexByProject<T extends Pick<Task, "project" | "id">>(
  tasks: T[],
): Map<string, Map<string, T>> {
  const byProject = new Map<string, Map<string, T>>();
  for (const task of tasks) {
    byProject.set(task.project, (byProject.get(task.project) ?? new Map()).set(task.id, task));
  }
  return byProject;
}

/** The ids of the dependencies that are not finished. One that is missing counts as unfinished. */
export function waitingFor(task: Standing, byId: TasksById): string[] {
  if (isFinished(task)) return [];

  return (task.depends_on ?? []).filter((id) => {
    const dependency = byId.get(id);
    return !dependency || !isFinished(dependency);
  });
}

/** Whether work on the task could begin now, with or without an assignee. */
export function isReady(task: Standing, byId: TasksById): boolean {
  return task.status === "todo" && !task.blocker && !task.discarded && waitingFor(task, byId).length === 0;
}
