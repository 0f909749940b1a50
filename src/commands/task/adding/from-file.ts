import { existsSync, realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { type Admission, admitList } from "../../../desk/intake/admit.ts";
import { LIST_BYTES, readTaskList } from "../../../desk/intake/list.ts";
import type { Project } from "../../../desk/projects/project.ts";
import { UsageError } from "../../../store/refusal.ts";
import { readsIgnoredFile } from "../../advice/withheld.ts";
import type { Context } from "../../call/context.ts";
import { givenText, STDIN } from "../../call/given-text.ts";
import { coordinatorFor, projectToAddTo } from "./destination.ts";
import type { AddInput } from "./fields.ts";

export async function addFromFile(file: string, input: AddInput, context: Context): Promise<Admission[]> {
  requireNoBrief(input);
  const path = file === STDIN ? undefined : resolve(context.cwd, file);
  const shown = path ? file : "stdin";
  const list = readTaskList(shown, await givenText(file, LIST_BYTES, context));

  const desk = await context.desk({ create: true });
  const project = await projectToAddTo(desk, input.task, context);
  const { address, prepare } = coordinatorFor(desk, project, input.coordinator);
  const source = input.source ?? (path ? sourceOf(project, path) : shown);
  const withheld = await readsIgnoredFile(context, path);

  const admissions = admitList(
    desk,
    { project: project.project, coordinator: address, source, shown, withheld },
    list,
    prepare,
  );
  for (const { outcome, id, status } of admissions) {
    const task = `${project.project} ${id}`;
    if (outcome === "differs" && status === "todo") {
      context.warn(`${id} keeps its earlier brief. To change it: deskmoot task amend ${task}`);
    } else if (outcome === "ticked" && status === "todo") {
      context.warn(`${id} is ticked, but still to do in the Desk. To drop it: deskmoot task discard ${task}`);
    }
  }
  return admissions;
}

function requireNoBrief({ title, body, assignee, doneWhen, dependsOn }: AddInput): void {
  const flags = { title, body, assignee, "done-when": doneWhen[0], "depends-on": dependsOn[0] };
  const [given] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (given) throw new UsageError(`--${given} is for a single task, and does not go with --from-file.`);
}

/** The same from whichever folder or clone the file is named. */
function sourceOf({ repository }: Project, path: string): string {
  // A pipe, as from `<(…)`, has no name that lasts.
  if (!statSync(path).isFile()) return "stdin";

  const real = realpathSync(path);
  const inside = repository && existsSync(repository) ? relative(realpathSync(repository), real) : "..";
  return inside.startsWith("..") ? real : inside;
}
