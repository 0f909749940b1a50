import { Refusal, UsageError } from "../../base/refusal.ts";
import {
  defaultRoles,
  findProject,
  type Project,
  readProject,
  trunkOf,
} from "../../desk/projects/project.ts";
import { mainSeat, resolveAddress } from "../../desk/seats/address.ts";
import { placeSeat } from "../../desk/seats/roles.ts";
import { createSeat, findSeat, requireActiveSeat, requireAssignable } from "../../desk/seats/seat.ts";
import { amendTask, type BriefChange } from "../../desk/tasks/brief.ts";
import { withDependencies } from "../../desk/tasks/dependencies.ts";
import { createTask, readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import type { Store } from "../../store/store.ts";

export async function addTask(
  name: Pick<Task, "project" | "id">,
  brief: BriefChange,
  seats: { coordinator?: string; assignee?: string },
  context: Context,
): Promise<Task> {
  const desk = await context.desk();
  const project = readProject(desk, name.project);
  const main = seats.coordinator === undefined ? coordinatorFor(desk, project, undefined) : undefined;
  main?.prepare();
  const coordinator = resolveAddress(desk, seats.coordinator ?? mainSeat(name.project));
  const assignee = seats.assignee === undefined ? undefined : resolveAddress(desk, seats.assignee);
  requireActiveSeat(desk, coordinator);
  if (assignee) requireAssignable(desk, name.project, assignee);

  const withheld = await readsIgnoredFile(context);
  const blank: Task = { ...name, title: "", status: "todo", coordinator, assignee, done_when: [] };
  const task = amendTask({ ...blank, withheld }, brief);
  const lineage = assignee && (await import("../../desk/seats/lineage.ts"));
  const governed_base = lineage
    ? await lineage.governedBaseFor(desk, task.project, coordinator, assignee)
    : undefined;

  if (!withDependencies(desk, task, task.depends_on, () => createTask(desk, { ...task, governed_base }))) {
    throw new Refusal("exists", `Task ${taskName(task)} exists already.`, {
      hint: `Choose another id, or change it: deskmoot task amend ${task.project}/${task.id}`,
    });
  }
  return readTask(desk, task.project, task.id);
}

/** For a new task of the repository around the caller, which is registered on first use. */
export async function nameInRepository(id: string, context: Context): Promise<Pick<Task, "project" | "id">> {
  const desk = await context.desk({ create: true });
  if (desk.names("work").includes(id)) {
    throw new UsageError(`${id} is a project, so the task's id is missing.`, {
      hint: `Name it as ${id}/<id>.`,
    });
  }
  const { findRepository } = await import("../../git/repository.ts");
  if (!(await findRepository(context.cwd))) {
    throw new UsageError("Outside a repository, a new task needs its project.", {
      hint: `Name it as <project>/${id}.`,
    });
  }
  return { project: (await projectToAddTo(desk, [], context)).project, id };
}

/** The project that the command's one word names, or else that of the repository around the caller. */
export async function projectToAddTo(desk: Store, words: string[], context: Context): Promise<Project> {
  const [word, ...more] = words;
  if (more.length > 0) throw new UsageError("Name at most the project here: the tasks bring their own ids.");

  const named = word !== undefined && desk.names("work").includes(word) ? findProject(desk, word) : undefined;
  if (named) return named;

  const { openProject } = await import("../../engine/projects/projects.ts");
  return (await openProject(desk, word, context)).project;
}

/** `--coordinator`, or else the project's main seat. `prepare` makes that one if it is missing. */
export function coordinatorFor(
  desk: Store,
  project: Project,
  given: string | undefined,
): { address: string; prepare(): void } {
  const main = mainSeat(project.project);
  const address = resolveAddress(desk, given ?? main);
  if (address !== main || findSeat(desk, main)) {
    requireActiveSeat(desk, address);
    return { address, prepare() {} };
  }

  const role = project.roles?.main ?? defaultRoles(trunkOf(project)).main;
  const seat = { ...placeSeat(desk, project, "main", role, "main"), address };
  return { address, prepare: () => createSeat(desk, seat) };
}
