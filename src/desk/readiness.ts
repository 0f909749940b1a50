import { isFinished, type Task, taskName } from "./task.ts";

type Standing = Pick<Task, "project" | "id" | "status" | "depends_on" | "blocker" | "discarded">;

/** Tasks under their full ids, `<project>/<id>`. */
export type TasksById = ReadonlyMap<string, Pick<Task, "status">>;

export function indexTasks(tasks: Pick<Task, "project" | "id" | "status">[]): TasksById {
  return new Map(tasks.map((task) => [taskName(task), task]));
}

/** The bare ids of the dependencies that are not finished. One that is missing counts as unfinished. */
export function waitingFor(task: Standing, byId: TasksById): string[] {
  if (isFinished(task)) return [];

  return (task.depends_on ?? []).filter((id) => {
    const dependency = byId.get(taskName({ project: task.project, id }));
    return !dependency || !isFinished(dependency);
  });
}

/** Whether work on the task could begin now, with or without an assignee. */
export function isReady(task: Standing, byId: TasksById): boolean {
  return task.status === "todo" && !task.blocker && !task.discarded && waitingFor(task, byId).length === 0;
}
