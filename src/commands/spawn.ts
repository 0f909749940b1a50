import { resolve } from "node:path";
import { spawnForTask, spawnSeat } from "../desk/coordination/spawn.ts";
import { readProject } from "../desk/projects/project.ts";
import type { GovernedBase } from "../desk/seats/lineage.ts";
import { misplacement, requirePolicyMaker } from "../desk/seats/roles.ts";
import type { Seat } from "../desk/seats/seat.ts";
import { openKnownProject } from "../engine/projects/projects.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { requireFilled } from "./call/input.ts";

type Spawned = Seat & { id: string; task?: string; governed_base?: GovernedBase };

export default defineCommand({
  input: {
    project: field.positional("The project"),
    role: field.positional("main, coordinator, driver, or another role of the project"),
    name: field.positional("A name of your choice: cart gives a driver the address driver.cart@<project>"),
    task: field.text(
      "Assign this task to the new driver, whose branch starts from that of the task's coordinator",
      {
        byTask: "id",
        placeholder: "ID",
      },
    ),
    worktree: field.text("The worktree, in place of the role's", { placeholder: "FOLDER" }),
    branch: field.text("The branch, in place of the role's", { placeholder: "BRANCH" }),
    purpose: field.text("What the seat is for"),
    agent: field.text("The seat's own agent, in a Desk without models.yaml", { placeholder: "NAME" }),
  },
  examples: [
    "deskmoot spawn shop coordinator checkout",
    "deskmoot spawn shop driver cart --task cart-totals",
  ],
  details:
    "A seat is a lasting address, such as driver.cart@shop, that keeps its tasks and mail when its " +
    "agent changes. This command makes the seat's worktree if that is missing, and never replaces a " +
    "seat. An existing branch is reused. With --task, the task must be todo and unassigned, the seat " +
    "and its branch must be new, and the coordinator must be a main or named one whose worktree is " +
    "clean and at its branch's tip.",

  async run({ project: name, task, ...given }, context): Promise<Spawned> {
    requireFilled({ task, worktree: given.worktree, branch: given.branch, agent: given.agent });
    const desk = await context.desk();
    requirePolicyMaker(desk, context.env);

    const stored = readProject(desk, name);
    const takesDefaultRoot = stored.repository !== undefined && stored.worktree_root === undefined;
    const project = takesDefaultRoot ? (await openKnownProject(desk, stored, context.env)).project : stored;
    const request = { ...given, worktree: given.worktree && resolve(context.cwd, given.worktree) };

    if (task !== undefined) {
      const id = task.startsWith(`${name}/`) ? task.slice(name.length + 1) : task;
      const { seat, base } = await spawnForTask(desk, project, request, id);
      return { ...seat, id: seat.address, task: id, governed_base: base };
    }

    const seat = await spawnSeat(desk, project, request);
    const fault = misplacement(project, seat);
    if (fault) context.warn(`${seat.address} is unprojected: ${fault}.`);
    return { ...seat, id: seat.address };
  },

  text: ({ address, task, governed_base }) =>
    governed_base ? `${address}  assigned ${task}  return ${governed_base.branch}` : address,
});
