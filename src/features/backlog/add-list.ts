import { existsSync, realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Project } from "../../desk/projects/project.ts";
import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import { coordinatorFor, projectToAddTo } from "./add-task.ts";
import { givenList } from "./given-list.ts";
import { type AdmittedEntry, admitList } from "./intake/admit.ts";
import { describeFault, isOpenEntry } from "./intake/entry.ts";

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
