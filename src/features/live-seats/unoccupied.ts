import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Project } from "../../desk/projects/project.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import { findOccupant } from "../../engine/runs/occupant.ts";
import type { Store } from "../../store/store.ts";
import { agentInPane, observePane } from "./host.ts";

/** Retirement takes the worktree away, so it must leave no agent behind there. */
export async function requireUnoccupied(
  desk: Store,
  { project, seat }: { project: Project; seat: Seat },
  env: NodeJS.ProcessEnv,
): Promise<void> {
  if (await endsWithWorkspace(desk, seat, env)) return;

  // The agents in the primary checkout are other seats', and that folder stays.
  const isShared =
    project.repository !== undefined && realPath(project.repository) === realPath(seat.worktree);
  const agent = await (isShared ? agentInPane(desk, seat.address, env) : findOccupant(desk, seat, env));
  if (!agent) return;

  throw new Refusal("live-agent", `${agent} is at work for ${seat.address}, so it cannot be retired.`, {
    hint: "End that agent, then repeat the command.",
  });
}

/** With `close_inactive`, retiring a driver closes its workspace, and with it an agent known to be idle. */
async function endsWithWorkspace(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<boolean> {
  if (seat.role !== "driver" || !readSettings(desk).multiplexer?.close_inactive) return false;

  const seen = await observePane(desk, seat, env);
  return seen.state === "agent" && seen.isIdle === true;
}
