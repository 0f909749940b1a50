import { existsSync, realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { type Admission, admitList } from "../../../desk/intake/admit.ts";
import { LIST_BYTES, readTaskList } from "../../../desk/intake/list.ts";
import type { Project } from "../../../desk/project.ts";
import { readRecordText } from "../../../store/read.ts";
import { Refusal, UsageError } from "../../../store/refusal.ts";
import type { Context } from "../../context.ts";
import { coordinatorFor, projectToAddTo } from "./destination.ts";
import type { AddInput } from "./fields.ts";

const STDIN = "-";

export async function addFromFile(file: string, input: AddInput, context: Context): Promise<Admission[]> {
  requireNoBrief(input);
  const path = file === STDIN ? undefined : resolve(context.cwd, file);
  const shown = path ? file : "stdin";
  const list = readTaskList(shown, await textOf(path, shown, context));

  const desk = await context.desk({ create: true });
  const project = await projectToAddTo(desk, input.task, context);
  const { address, prepare } = coordinatorFor(desk, project, input.coordinator);
  const source = input.source ?? (path ? sourceOf(project, path) : shown);

  const admissions = admitList(
    desk,
    { project: project.project, coordinator: address, source, shown },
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

async function textOf(path: string | undefined, shown: string, context: Context): Promise<string> {
  const piped = path === undefined ? await context.stdin() : undefined;
  const bytes = path ? statSync(path, { throwIfNoEntry: false })?.size : Buffer.byteLength(piped ?? "");
  if ((bytes ?? 0) > LIST_BYTES) {
    throw new Refusal("too-long", `${shown} is over the limit of ${LIST_BYTES / 1024} kB.`, {
      hint: "Split it.",
    });
  }

  const text = path ? readRecordText(path) : piped;
  if (text !== undefined) return text;
  throw new Refusal("not-found", `There is no file ${shown}.`, {
    hint: 'Write a checklist, or have one proposed: deskmoot plan "<goal>"',
  });
}

/** The same from whichever folder or clone the file is named. */
function sourceOf({ repository }: Project, path: string): string {
  const real = realpathSync(path);
  const inside = repository && existsSync(repository) ? relative(realpathSync(repository), real) : "..";
  return inside.startsWith("..") ? real : inside;
}
