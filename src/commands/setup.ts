import { homedir } from "node:os";
import { groupBy } from "../base/collections.ts";
import type { View } from "../base/view.ts";
import { AGENT_NAMES, AGENTS } from "../features/live-seats/wiring/agents.ts";
import { applySetup, planSetup, type SetupChange } from "../features/live-seats/wiring/install.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

const DONE = { add: "added", update: "updated", remove: "removed", keep: "kept your own in place of" };
const PLANNED = {
  add: "would add",
  update: "would update",
  remove: "would remove",
  keep: "would keep your own in place of",
};

export default defineCommand({
  input: {
    agent: field.choice("The agent", AGENT_NAMES, { positional: true, required: true }),
    dryRun: field.flag("Show each change with its setting, and make none"),
    remove: field.flag("Take out what setup added"),
  },
  examples: ["deskmoot setup claude --dry-run", "deskmoot setup codex", "deskmoot setup pi --remove"],
  details:
    "Adds to the agent's user settings the MCP server, a short skill, and hooks that brief a seat and " +
    "deliver its mail. Your own settings and comments stay. The hooks do nothing without ATDD_WORKFLOW_SEAT.",

  run({ agent, dryRun, remove }, { selfCommand, env }) {
    const { additions, afterwards } = AGENTS[agent];
    const plan = planSetup(additions({ selfCommand, env, home: env.HOME || homedir() }), remove);
    if (!dryRun) applySetup(plan);

    const isChanged = !dryRun && plan.texts.size > 0;
    const next =
      isChanged && !remove ? (afterwards ?? `This takes effect when ${agent} next starts.`) : undefined;
    return { agent, applied: isChanged, changes: plan.changes, next };
  },

  text({ agent, changes, next }, view, { dryRun, remove }) {
    if (changes.length === 0)
      return remove ? `There is nothing to remove from ${agent}.` : `${agent} is already set up.`;

    const lines = [...groupBy(changes, ({ file }) => file)].flatMap(([file, ofFile]) => [
      view.bold(file),
      ...ofFile.map((change) => changeText(change, dryRun, view)),
    ]);
    return [...lines, ...(next ? ["", next] : [])].join("\n");
  },
});

function changeText({ action, what, value }: SetupChange, isPlanned: boolean, view: View): string {
  const line = `  ${(isPlanned ? PLANNED : DONE)[action]} ${what}`;
  const showsValue = isPlanned && value !== undefined && (action === "add" || action === "update");
  return showsValue ? `${line}\n    ${view.dim(JSON.stringify(value))}` : line;
}
