import { agentInPane } from "../../features/live-seats/host.ts";
import type { Store } from "../../store/store.ts";
import { findLiveAgent } from "../agent-jobs/live-agent.ts";

/** Describes an agent among this machine's processes or, failing that, in the seat's bound pane. */
export async function findOccupant(
  desk: Store,
  { address, worktree }: { address: string; worktree: string },
  env = process.env,
): Promise<string | undefined> {
  return findLiveAgent(desk, address, worktree) ?? agentInPane(desk, address, env);
}
