import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { realPath } from "../../base/paths.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import type { View } from "../../base/view.ts";
import { localPaths } from "../../desk/projects/local-paths.ts";
import {
  type Project,
  projectFolder,
  readProject,
  trunkOf,
  updateProject,
} from "../../desk/projects/project.ts";
import { misplacement, requirePolicyMaker } from "../../desk/seats/roles.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { readTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { useLocally } from "../../engine/projects/clones.ts";
import { findProjectFor, openProject, viewProject } from "../../engine/projects/projects.ts";
import { withStartingFolder } from "../../features/tasks/policy-flags.ts";
import {
  type SavedSettings,
  type SettingsInForce,
  saveSettings,
  settingsInForce,
} from "../../features/tasks/project-settings.ts";
import { targetOf } from "../../features/tasks/task-branch.ts";
import { branchTip, findRepository } from "../../git/repository.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field, type TaskName } from "../call/fields.ts";
import { requireFilled, requireNoFile } from "../call/input.ts";

type Configured = Project &
  Partial<SettingsInForce> & {
    id: string;
    unprojected: { address: string; reason: string }[];
    saved?: SavedSettings;
  };

export default defineCommand({
  input: {
    project: field.optionalPositional("The project. Inside its repository, it needs no name"),
    save: field.flag("Write the settings of the last run that passed into deskmoot.yaml"),
    task: field.taskOption("Show the settings of this task, or save those"),
    base: field.text("Show the settings for this target branch", { placeholder: "BRANCH" }),
    repository: field.text("The top level of its primary checkout", { placeholder: "FOLDER" }),
    worktreeRoot: field.text("Where its linked worktrees go", { placeholder: "FOLDER" }),
    local: field.flag("Set --repository and --worktree-root for this machine alone"),
  },
  examples: [
    "deskmoot project configure",
    "deskmoot project configure --save",
    "deskmoot project configure shop --repository ~/code/shop --worktree-root ~/code/worktrees/shop",
  ],
  details:
    "With no option, it shows each setting in force and where it came from. A flag wins over the Desk's " +
    "project.yaml, that wins over deskmoot.yaml on the target branch, and Deskmoot infers the rest. " +
    "--save keeps the comments and other keys of deskmoot.yaml, and leaves the commit to you. After " +
    "--repository or --worktree-root, the command lists the seats whose worktrees no longer lie where " +
    "they should.",

  run({ project, save, task, base, ...folders }, context): Promise<Configured> {
    const { repository, worktreeRoot, local } = folders;
    requireFilled({ repository, "worktree-root": worktreeRoot, base });
    if (!repository && !worktreeRoot) {
      if (local) throw new UsageError("With --local, give --repository, --worktree-root or both.");
      return showSettings(context, project, { save, task, base });
    }
    if (save || task || base)
      throw new UsageError("Set the folders first, then use --save, --task or --base.");
    return setFolders(context, project, folders);
  },

  text({ id, unprojected, saved, settings, target, files }, view) {
    if (saved) return savedText(saved, view);
    if (settings && files) {
      const rows = settings.flatMap(({ key, value, source }) =>
        (Array.isArray(value) && value.length === 0 ? ["none"] : [value].flat()).map((each, index) => [
          index === 0 ? view.bold(key) : "",
          index === 0 ? view.dim(source) : "",
          view.oneLine(String(each)),
        ]),
      );
      const used = Object.entries(files).filter(([name]) => settings.some(({ source }) => source === name));
      const paths = used.map(([name, path]) => `${name} is ${path}`);
      return [`Settings for work on ${target}:`, view.columns(rows), ...paths].join("\n");
    }
    return [
      ...unprojected.map(({ address, reason }) => `unprojected  ${view.oneLine(`${address}: ${reason}`)}`),
      `${id}  configured`,
    ].join("\n");
  },
});

function savedText({ file, run, written }: SavedSettings, view: View): string {
  if (Object.keys(written).length === 0) return `The settings of ${run} add nothing to ${file}.`;

  const git = commandLine("git", "-C", dirname(file));
  const name = basename(file);
  return [
    `Wrote the settings of ${run} to ${file}:`,
    view.yaml(written).trimEnd().replace(/^/gm, "  "),
    "They hold once the file is committed on the target branch.",
    `next: ${git} add ${name} && ${git} commit -m "Share Deskmoot's settings" ${name}`,
  ].join("\n");
}

async function showSettings(
  context: Context,
  given: string | undefined,
  { save, task: named, base }: { save: boolean; task?: TaskName; base?: string },
): Promise<Configured> {
  const desk = await context.desk({ orEmpty: true });
  if (given !== undefined && named && named.project !== given) {
    throw new UsageError(`The task belongs to the project ${named.project}, not ${given}.`);
  }
  const name = given ?? named?.project;
  const { open } = await viewProject(desk, name && readProject(desk, name).project, context);
  const task = named && readTask(desk, named.project, named.id);
  const found = { ...open.project, id: open.project.project, unprojected: [] };

  if (save) {
    requirePolicyMaker(desk, context.env);
    return { ...found, saved: await saveSettings(desk, open, task, context.env) };
  }

  const own = task?.run ?? (await withStartingFolder({}, open, context));
  const inForce = await settingsInForce(open, own, targetOf(open, task ?? {}, base), context.env);
  if (inForce.differs) {
    const file = inForce.files["deskmoot.yaml"];
    context.warn(`${file} differs from what is committed on ${inForce.target}, and only that counts.`);
  }
  return { ...found, ...inForce };
}

async function setFolders(
  context: Context,
  named: string | undefined,
  { local, ...given }: { local: boolean; repository?: string; worktreeRoot?: string },
): Promise<Configured> {
  const repository = given.repository && resolve(context.cwd, given.repository);
  const worktreeRoot = given.worktreeRoot && resolve(context.cwd, given.worktreeRoot);

  const desk = await context.desk({ create: named === undefined && !local });
  requirePolicyMaker(desk, context.env);
  if (repository) await requireTopLevel(repository);
  if (worktreeRoot) requireNoFile(worktreeRoot);

  if (named === undefined && local && !(await findProjectFor(desk, undefined, context.cwd, context.env))) {
    throw new UsageError(
      "This repository is not a project of the Desk. Name the project that it is a clone of.",
      {
        hint: "deskmoot project list",
      },
    );
  }
  const name = named ?? (await openProject(desk, undefined, context)).project.project;
  const project = local
    ? await useLocally(
        desk,
        readProject(desk, name),
        { repository, worktree_root: worktreeRoot },
        context.env,
      )
    : updateProject(desk, name, (current) => ({
        ...current,
        repository: repository ?? current.repository,
        worktree_root: worktreeRoot ?? current.worktree_root,
        // It told the clones of the former repository.
        known_by: repository && repository !== current.repository ? undefined : current.known_by,
      }));
  if (!local && localPaths(desk).has(name)) {
    context.warn(`This machine keeps its own paths for ${name}. To change those, add --local.`);
  }
  if (repository && !(await branchTip(repository, trunkOf(project)))) {
    const file = desk.path(projectFolder(name), "project.yaml");
    context.warn(`The roles in ${file} name the branch ${trunkOf(project)}, which ${repository} lacks.`);
  }

  const seats = listSeats(desk, name);
  warnOfFaults(context, seats.faults);
  const unprojected = seats.rows.flatMap((seat) => {
    const reason = misplacement(project, seat);
    return reason ? [{ address: seat.address, reason }] : [];
  });
  return { ...project, id: name, unprojected };
}

async function requireTopLevel(folder: string): Promise<void> {
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  const found = isFolder ? await findRepository(folder) : undefined;
  if (found?.checkout === realPath(folder)) return;

  throw new Refusal("no-repository", `${folder} is not the top level of a Git repository.`, {
    hint: found ? `Its top level is ${found.checkout}.` : "Name the folder that holds .git.",
  });
}
