import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { Refusal } from "../../../base/refusal.ts";
import { maskData } from "../../../base/secrets/mask.ts";
import { admit } from "../../../commands/call/admit.ts";
import { describeFailure } from "../../../commands/call/command.ts";
import type { TaskName } from "../../../commands/call/fields.ts";
import { inputFrom } from "../../../commands/call/input.ts";
import { DESK_COMMANDS } from "../../../commands/table.ts";
import { listProjects, readProject } from "../../../desk/projects/project.ts";
import { findAssignee, readTask, type Task, taskName } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { requireAsSeen, type Seen } from "../../../engine/seen.ts";
import { branchTip } from "../../../git/repository.ts";
import type { Store } from "../../../store/store.ts";
import { writeWhole } from "../../../store/write.ts";
import { ACTION_VARIABLE, actionFiles, type Outcome } from "./act-once.ts";
import { type ActionRequest, parseRequest } from "./actions.ts";

/** The whole work of the process that `actOnce` starts. */
export async function performAction(context: Context): Promise<void> {
  const files = actionFiles(context.env[ACTION_VARIABLE] ?? "");
  // No runner or job is to inherit it.
  delete context.env[ACTION_VARIABLE];

  const request = parseRequest(readFileSync(files.request, "utf8"));
  writeWhole(files.begun, "");
  rmSync(files.request);

  const warnings: string[] = [];
  Object.assign(context, { seen: request.saw, warn: (text: string) => warnings.push(text) });

  let outcome: Outcome;
  try {
    const attach = saveUploads(files.uploads, request.files);
    outcome = { output: await callCommand(context, request, attach), warnings };
  } catch (thrown) {
    const { error } = describeFailure(thrown, `deskmoot ${request.command} --help`, context.env);
    outcome = { error: { ...error, message: error.message.replaceAll(files.uploads + sep, "") } };
  }
  writeWhole(files.outcome, JSON.stringify(maskData(outcome)));
  rmSync(files.uploads, { recursive: true, force: true });
}

const NAME_LENGTH = 60;

/** A browser calls every pasted image by the same name, so later ones are numbered. */
function saveUploads(folder: string, uploads: ActionRequest["files"]): string[] {
  const taken = new Set<string>();

  return uploads.map(({ name: given, data }) => {
    const letters = [...given.replace(/^.*[/\\]/s, "").replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-")];
    const plain = letters.slice(-NAME_LENGTH).join("").replace(/^\.*$/, "file");
    let name = plain;
    for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${count}-${plain}`;
    taken.add(name.toLowerCase());

    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), Buffer.from(data, "base64"));
    return join(folder, name);
  });
}

async function callCommand(context: Context, request: ActionRequest, attach: string[]): Promise<unknown> {
  const { command: name, saw } = request;
  const declared = (await DESK_COMMANDS.find((entry) => entry.name === name)?.load())?.default;
  if (!declared) throw new Error(`The table has no command ${name}.`);

  const fixed = { ...(declared.input.detach && { detach: true }), ...(attach.length > 0 && { attach }) };
  const input = inputFrom(declared.input, { ...request.input, ...fixed }, context.env);
  const command = await admit(name, declared, input, context);

  const desk = await context.desk({ orEmpty: true });
  if (typeof input.repo === "string") requireProjectName(desk, input.repo);
  for (const { project, id } of [input.task ?? []].flat() as TaskName[]) {
    await requireTaskAsSeen(desk, readTask(desk, project, id), saw);
  }
  return command.run?.(input, context);
}

/** A path would register any repository, and run the commands that it names. */
function requireProjectName(desk: Store, name: string): void {
  if (listProjects(desk).rows.some(({ project }) => project === name)) return;
  throw new Refusal("not-found", `The Desk has no project ${name}, and the page takes no path.`, {
    hint: "deskmoot project list",
  });
}

/** A landing and a revert compare again, with the very commit that they go on to use. */
async function requireTaskAsSeen(desk: Store, task: Task, saw: Seen): Promise<void> {
  const subject = `Task ${taskName(task)}`;
  if (saw.commit) requireAsSeen(saw, "commit", await commitOf(desk, task), subject);
  if (saw.run !== undefined) requireAsSeen(saw, "run", task.run?.root, subject);
  if (saw.question !== undefined) requireAsSeen(saw, "question", task.blocker, subject);
}

async function commitOf(desk: Store, task: Task): Promise<string | undefined> {
  if (task.landed) return task.landed.commit;

  const { repository } = readProject(desk, task.project);
  const branch = findAssignee(desk, task)?.branch;
  return repository && branch ? branchTip(repository, branch) : undefined;
}
