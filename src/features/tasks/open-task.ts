import { stripVTControlCharacters } from "node:util";
import { slug } from "../../base/names.ts";
import { UsageError } from "../../base/refusal.ts";
import { readProject } from "../../desk/projects/project.ts";
import { mainSeat } from "../../desk/seats/address.ts";
import { readTask, type Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import {
  findProjectFor,
  foundAround,
  type OpenProject,
  openKnownProject,
} from "../../engine/projects/projects.ts";
import type { Store } from "../../store/store.ts";

const TITLE_LENGTH = 72;
const SLUG_LENGTH = 32;

type TaskName = Pick<Task, "project" | "id">;

/** The task that `--task` names, and its project. */
export async function openTask(
  desk: Store,
  { task: given, repo, doneWhen = [] }: { task: TaskName | string; repo?: string; doneWhen?: string[] },
  context: Context,
): Promise<{ task: Task; open: OpenProject }> {
  if (doneWhen.length > 0)
    throw new UsageError("--done-when is for a new goal; a task has its criteria.", {
      hint: "To change them, use deskmoot task amend --done-when.",
    });

  const { cwd, env } = context;
  const name = typeof given === "string" ? await inRepo(desk, given, repo, context) : given;
  const task = readTask(desk, name.project, name.id);
  if (repo !== undefined && (await findProjectFor(desk, repo, cwd, env))?.project !== task.project) {
    throw new UsageError(
      `The task belongs to the project ${task.project}, but --repo ${repo} names another repository.`,
    );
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
  throw new UsageError(`That repository is not a project of this Desk, so it has no task ${id}.`, {
    hint: `Name the project too: --task <project>/${id}`,
  });
}

/** The task that a goal becomes. Its id ends as the run's does, so equal goals never meet. */
export function draftTask(project: string, runId: string, goal: string, criteria: string[]): Task {
  const title = titleOf(goal);
  if (title === "") throw new UsageError("The goal is empty.", { hint: 'deskmoot run "Fix the retry bug"' });

  return {
    project,
    id: `${slug(title, "task", SLUG_LENGTH)}-${runId.slice(-6)}`,
    title,
    status: "todo",
    coordinator: mainSeat(project),
    body: goal === title ? undefined : goal,
    done_when: (criteria.length > 0 ? criteria : [`The goal is met: ${title}`]).map((text) => ({ text })),
  };
}

export function titleOf(goal: string): string {
  const firstLine = /\S.{0,400}/.exec(goal)?.[0] ?? "";
  const letters = [
    ...stripVTControlCharacters(firstLine)
      .replace(/^#+\s/, "")
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim(),
  ];
  if (letters.length <= TITLE_LENGTH) return letters.join("");
  const start = letters.slice(0, TITLE_LENGTH - 1).join("");
  return `${start.replace(/ \S{0,20}$/, "")}…`;
}
