import { readProject } from "../../desk/project.ts";
import { readTask, type Task } from "../../desk/task.ts";
import { findProjectFor, foundAround, type OpenProject, openKnownProject } from "../../jobs/projects.ts";
import { UsageError } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import type { TaskName } from "../fields.ts";

/** The task that `--task` names, and its project. */
export async function openTask(
  desk: Store,
  { task: name, repo, doneWhen = [] }: { task: TaskName; repo?: string; doneWhen?: string[] },
  { cwd, env }: Context,
): Promise<{ task: Task; open: OpenProject }> {
  if (doneWhen.length > 0) throw new UsageError("--done-when is for a new goal; a task has its criteria.");

  const task = readTask(desk, name.project, name.id);
  if (repo !== undefined && (await findProjectFor(desk, repo, cwd, env))?.project !== task.project) {
    throw new UsageError(`The task belongs to the project ${task.project}, which --repo ${repo} is not.`);
  }
  const project = await foundAround(desk, readProject(desk, task.project), { cwd, env });
  return { task, open: await openKnownProject(desk, project, env) };
}
