import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../base/refusal.ts";
import { createDesk } from "../desk/create.ts";
import { commitDesk } from "../desk/history.ts";
import { isDesk, locateDesk } from "../desk/locate.ts";
import { enlistInstalledAgents, listEntries } from "../engine/agent-jobs/agents.ts";
import type { Context } from "../engine/context.ts";
import { gitDirAt } from "../git/layout.ts";
import { initRepository } from "../git/own-repository.ts";
import { Store } from "../store/store.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { requireNoFile } from "./call/input.ts";

export default defineCommand({
  input: {
    folder: field.optionalPositional("Where the Desk goes (default: the Desk that other commands would use)"),
    git: field.flag("Make the Desk a Git repository, which keeps its history"),
  },
  examples: ["deskmoot init", "deskmoot init ~/desks/team --git"],
  details:
    "A Desk is the folder where Deskmoot keeps its tasks, runs and settings. You can safely repeat this " +
    "command: a Desk that exists keeps all it has, and gains the agents that you have installed since.",

  async run({ folder, git }, context) {
    const root = chooseRoot(folder, context);
    const holdsOtherFiles = !isDesk(root) && existsSync(root) && readdirSync(root).length > 0;
    const created = createDesk(root);
    const desk = new Store(root);
    enlistInstalledAgents(desk, context.env);
    const agents = listEntries(desk, context.env).map(({ id }) => id);
    if (git) await startHistory(root, { commit: !holdsOtherFiles });

    if (agents.length === 0) {
      context.warn(
        "Found no agent on PATH. Install one and repeat this command. To use a program of your own, see deskmoot doctor.",
      );
    }
    if (locateDesk({ cwd: context.cwd, env: context.env }).root !== root) {
      context.note("To use this Desk, work inside it, pass --root, or set ATDD_WORKFLOW_ROOT.");
    }
    return { root, created, agents };
  },

  text: ({ root, created, agents }) =>
    `${created ? "Created a" : "Found the"} Desk at ${root}\nAgents: ${agents.join(", ") || "none"}`,
});

function chooseRoot(folder: string | undefined, context: Context): string {
  if (folder === "") throw new UsageError("<folder> is empty.");

  const root = folder === undefined ? locateDesk(context).root : resolve(context.cwd, folder);
  if (context.root !== undefined && resolve(context.cwd, context.root) !== root) {
    throw new UsageError("<folder> and --root name different folders.", { hint: "Give one of them." });
  }
  requireNoFile(root);
  return root;
}

/** A repository that exists is left alone, since a commit would sweep up its owner's loose work. */
async function startHistory(root: string, { commit }: { commit: boolean }): Promise<void> {
  if (gitDirAt(root)) return;

  await initRepository(root);
  if (commit) await commitDesk(new Store(root), "Start the Desk");
}
