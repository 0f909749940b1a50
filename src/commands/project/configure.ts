import { statSync } from "node:fs";
import { resolve } from "node:path";
import { realPath } from "../../base/paths.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { localPaths } from "../../desk/projects/local-paths.ts";
import { projectFolder, readProject, trunkOf, updateProject } from "../../desk/projects/project.ts";
import { misplacement, requirePolicyMaker } from "../../desk/seats/roles.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { useLocally } from "../../engine/projects/clones.ts";
import { branchTip, findRepository } from "../../git/repository.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled, requireNoFile } from "../call/input.ts";

export default defineCommand({
  input: {
    project: field.positional("The project"),
    repository: field.text("The top level of its primary checkout", { placeholder: "FOLDER" }),
    worktreeRoot: field.text("Where its linked worktrees go", { placeholder: "FOLDER" }),
    local: field.flag("Set them for this machine alone"),
  },
  examples: [
    "deskmoot project configure shop --repository ~/code/shop --worktree-root ~/code/worktrees/shop",
  ],
  details: "It sets only these two fields, then lists the seats that are misplaced under them.",

  async run({ project: name, local, ...given }, context) {
    requireFilled({ repository: given.repository, "worktree-root": given.worktreeRoot });
    const repository = given.repository && resolve(context.cwd, given.repository);
    const worktreeRoot = given.worktreeRoot && resolve(context.cwd, given.worktreeRoot);
    if (!repository && !worktreeRoot) throw new UsageError("Give --repository, --worktree-root or both.");

    const desk = await context.desk();
    requirePolicyMaker(desk, context.env);
    if (repository) await requireTopLevel(repository);
    if (worktreeRoot) requireNoFile(worktreeRoot);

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
  },

  text: ({ id, unprojected }, view) =>
    [
      ...unprojected.map(({ address, reason }) => `unprojected  ${view.oneLine(`${address}: ${reason}`)}`),
      `${id}  configured`,
    ].join("\n"),
});

async function requireTopLevel(folder: string): Promise<void> {
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  const found = isFolder ? await findRepository(folder) : undefined;
  if (found?.checkout === realPath(folder)) return;

  throw new Refusal("no-repository", `${folder} is not the top level of a Git repository.`, {
    hint: found ? `Its top level is ${found.checkout}.` : "Name the folder that holds .git.",
  });
}
