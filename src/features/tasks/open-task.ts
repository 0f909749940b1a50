import { UsageError } from "../../base/refusal.ts";
import { readProject } from "../../desk/projects/project.ts";
import { readTask, type Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import {
  findProjectFor,
  foundAround,
  type OpenProject,
  openKnownProject,
} from "../../engine/projects/projects.ts";
import type { Store } from "../../store/store.ts";

type TaskName = Pick<Task, "project" | "id">;

/** The task that `--task` names, and its project. */
export async function openTask(
  desk: Store,
  { task: given, repo, doneWhen = [] }: { task: TaskName | string; repo?: string; doneWhen?: string[] },
  context: Context,
): Promise<{ task: Task; open: OpenProject }> {
  if (doneWhen.length > 0) throw new UsageError("--done-when is for a new goal; a task has its criteria.");

  const { cwd, env } = context;
  const name = typeof given === "string" ? await inRepo(desk, given, repo, context) : given;
  const task = readTask(desk, name.project, name.id);
  if (repo !== undefined && (await findProjectFor(desk, repo, cwd, env))?.project !== task.project) {
    throw new UsageError(`The task belongs to the project ${task.project}, which --repo ${repo} is not.`);
  }
  const project = await foundAround(desk, readProject(desk, task.project), { cwd, env });
  return { task, open: await openKnownProject(desk, project, env) };
}

async function inRepo(
  desk: Store,
  id: string,
  repo: string | undefined,
  { cwd, env }: Context,
): Promise<TaskName> {
  const found = await findProjectFor(desk, repo, cwd, env);
  if (found) return { project: found.project, id };
  throw new UsageError(`That repository is no project of this Desk, so it has no task ${id}.`, {
    hint: `Name the project too: --task <project>/${id}`,
  });
}
