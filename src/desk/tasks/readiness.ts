import { isFinished, type Task } from "./task.ts";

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
