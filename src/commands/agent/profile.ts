import { requireListedAgent } from "../../engine/agent-jobs/agents.ts";
import { type RosterEntry, toRosterEntry } from "../../engine/agent-jobs/roster.ts";
import type { Store } from "../../store/store.ts";

export interface Profile extends RosterEntry {
  id: string;
  effort?: string;
  /** Whether it is switched on and installed here. */
  available: boolean;
}

export function profileOf(desk: Store, name: string, env: NodeJS.ProcessEnv): Profile {
  const agent = requireListedAgent(desk, name, env);
  const available = agent.enabled && agent.program !== undefined;
  return { ...agent.registration, id: name, ...toRosterEntry(agent), available };
}
