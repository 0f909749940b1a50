import * as v from "valibot";
import { modelIn } from "../../agents/arguments.ts";
import { AUTONOMIES, CAPABILITIES, listRegisteredAgents } from "../../desk/registered-agents.ts";
import type { Store } from "../../store/store.ts";
import type { Agent } from "./agents.ts";
import { availableAgents } from "./agents.ts";

export const RosterEntrySchema = v.object({
  name: v.string(),
  registered: v.boolean(),
  /** The id of its portfolio entry. */
  portfolio: v.string(),
  runtime: v.string(),
  model: v.optional(v.string()),
  role: v.optional(v.string()),
  template: v.optional(v.string()),
  capabilities: v.array(v.picklist(CAPABILITIES)),
  /** The most that it may be given. A portfolio id has no limit of its own, so there it is `full`. */
  autonomy: v.picklist(AUTONOMIES),
  /** Project names. Absent if it may work anywhere. */
  repositories: v.optional(v.array(v.string())),
});

export type RosterEntry = v.InferOutput<typeof RosterEntrySchema>;

/** Who can work now: the registered agents, which hide a portfolio id of the same name, then the portfolio. */
export function rosterOf(desk: Store, env: NodeJS.ProcessEnv): RosterEntry[] {
  const available = availableAgents(desk, env);
  const { rows } = listRegisteredAgents(desk);
  const registered = rows.flatMap((registration) => {
    const agent = available.find(({ portfolio }) => portfolio === registration.portfolio);
    return agent ? { ...agent, name: registration.name, registration } : [];
  });
  return [...registered, ...available].map(toRosterEntry);
}

export function toRosterEntry({ name, portfolio, registration, adapter, args }: Agent): RosterEntry {
  return {
    name,
    registered: registration !== undefined,
    portfolio,
    runtime: adapter.runtime,
    model: registration?.model ?? modelIn(args, adapter),
    role: registration?.role,
    template: registration?.template,
    capabilities: registration?.capabilities ?? [...CAPABILITIES],
    autonomy: registration?.autonomy ?? "full",
    repositories: registration?.repositories,
  };
}
