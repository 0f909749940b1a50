import { existsSync, realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { Refusal, UsageError } from "../../base/refusal.ts";
import {
  defaultRoles,
  findProject,
  type Project,
  readProject,
  trunkOf,
} from "../../desk/projects/project.ts";
import { mainSeat, resolveAddress } from "../../desk/seats/address.ts";
import { governedBaseFor } from "../../desk/seats/lineage.ts";
import { placeSeat } from "../../desk/seats/roles.ts";
import { createSeat, findSeat, requireActiveSeat, requireAssignable } from "../../desk/seats/seat.ts";
import { amendTask, type BriefChange } from "../../desk/tasks/brief.ts";
import { withDependencies } from "../../desk/tasks/dependencies.ts";
import { createTask, readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { openProject } from "../../engine/projects/projects.ts";
import { findRepository } from "../../git/repository.ts";
import { readsIgnoredFile } from "../../integrations/jev/client.ts";
import type { Store } from "../../store/store.ts";
import { givenList } from "./given-list.ts";
import { type AdmittedEntry, admitList } from "./intake/admit.ts";
import { describeFault, isOpenEntry } from "./intake/entry.ts";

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
  const governed_base = assignee
    ? await governedBaseFor(desk, task.project, coordinator, assignee)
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
  if (!(await findRepository(context.cwd))) {
    throw new UsageError("Outside a repository, a new task needs its project.", {
      hint: `Name it as <project>/${id}.`,
    });
  }
  return { project: (await projectToAddTo(desk, [], context)).project, id };
}

interface ListOptions {
  /** At most the project. */
  task: string[];
  tag?: string;
  coordinator?: string;
  source?: string;
}

export type AddedEntry = AdmittedEntry & { project: string };

export async function addFromFile(file: string, input: ListOptions, context: Context): Promise<AddedEntry[]> {
  const { list, origin } = await givenList(file, input.tag, context);
  const shown = origin ? file : "stdin";

  const desk = await context.desk({ create: true });
  const project = await projectToAddTo(desk, input.task, context);
  const { address, prepare } = coordinatorFor(desk, project, input.coordinator);
  const source =
    (input.source ?? (origin ? sourceOf(project, origin) : shown)) + (list.tag ? `#${list.tag}` : "");

  let withheld = await readsIgnoredFile(context, origin && resolve(context.cwd, file));
  for (const entry of list.entries.filter(isOpenEntry)) {
    if (entry.file) withheld ??= await readsIgnoredFile(context, entry.file);
  }

  const admissions = admitList(
    desk,
    { project: project.project, coordinator: address, source, shown, withheld },
    list,
    prepare,
  );
  for (const note of list.notes ?? []) context.warn(describeFault(shown, note));
  for (const { outcome, id, status } of admissions) {
    const task = `${project.project}/${id}`;
    if (outcome === "differs" && status === "todo") {
      context.warn(`${id} keeps its earlier brief. To change it: deskmoot task amend ${task}`);
    } else if ((outcome === "ticked" || outcome === "cancelled") && status === "todo") {
      context.warn(
        `${id} is ${outcome}, but still to do in the Desk. To drop it: deskmoot task discard ${task}`,
      );
    }
  }
  return admissions.map((entry) => ({ ...entry, project: project.project }));
}

/** The same from whichever folder or clone the file is named. */
function sourceOf({ repository }: Project, path: string): string {
  // A pipe, as from `<(…)`, has no name that lasts.
  const stats = statSync(path);
  if (!stats.isFile() && !stats.isDirectory()) return "stdin";

  const real = realpathSync(path);
  const inside = repository && existsSync(repository) ? relative(realpathSync(repository), real) : "..";
  return inside.startsWith("..") ? real : inside;
}

/** The project that the command's one word names, or else that of the repository around the caller. */
export async function projectToAddTo(desk: Store, words: string[], context: Context): Promise<Project> {
  const [word, ...more] = words;
  if (more.length > 0) throw new UsageError("Name at most the project here: the tasks bring their own ids.");

  const named = word !== undefined && desk.names("work").includes(word) ? findProject(desk, word) : undefined;
  return named ?? (await openProject(desk, word, context)).project;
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
