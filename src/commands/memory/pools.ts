import type { View } from "../../base/view.ts";
import { holdsIn, isOpenTo, listMemories, type Memory } from "../../desk/journal/memory.ts";
import { requireListedAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { field, type InputOf } from "../call/fields.ts";
import { projectName } from "../call/open-desk.ts";

const LONGEST_FIELD = 512;

export const poolFields = {
  agent: field.text("Only what this agent can be told: shared memories and its own", { placeholder: "NAME" }),
  repo: field.text("Only what holds in this repository: its own and general memories", { placeholder: "R" }),
};

/** Oldest first. */
export async function chosenMemories(given: InputOf<typeof poolFields>, context: Context): Promise<Memory[]> {
  const { agent, repo } = given;
  const desk = await context.desk({ orEmpty: true });
  const project = repo === undefined ? undefined : await projectName(desk, repo, context.cwd);

  const { rows, faults } = listMemories(desk);
  warnOfFaults(context, faults);
  // A misspelt agent would seem to have only the shared memories. One that was removed may still have its own.
  if (agent !== undefined && !rows.some((memory) => memory.agent === agent))
    requireListedAgent(desk, agent, context.env);
  return rows
    .filter((memory) => repo === undefined || holdsIn(memory, project))
    .filter((memory) => agent === undefined || isOpenTo(memory, agent));
}

export function memoryTable(memories: Memory[], view: View): string {
  const rows = memories.map(({ id, project, agent, body }) =>
    [id, project ?? "(any)", agent ?? "(shared)", body].map((text) => view.oneLine(text, LONGEST_FIELD)),
  );
  return view.columns([["ID", "PROJECT", "AGENT", "MEMORY"].map(view.dim), ...rows]);
}
