import type { HostSurvey } from "./desk.ts";
import type { WorkspacePlan } from "./plan.ts";
import { panesOf, type Stale } from "./stale.ts";

export const STATUS_SCHEMA = "atdd-workflow/multiplexer-status/v1";

export function projectionStatus({ facts, plan }: HostSurvey) {
  const places = plan.workspaces.flatMap(placesOf);
  return {
    desired: places.length,
    present: places.filter(({ isPresent }) => isPresent).length,
    topology_compliant: places.filter(({ isCompliant }) => isCompliant).length,
    stale: plan.stale.length,
    close_inactive: facts.closeInactive,
    unprojected: plan.unprojected,
    stale_workspaces: plan.stale.map(staleRow),
  };
}

/** One for each seat. A primary workspace without seats counts as one too. */
function placesOf({ found, seats }: WorkspacePlan): { isPresent: boolean; isCompliant: boolean }[] {
  const isPresent = found !== undefined;
  const isCompliant = found?.isLabelled === true;
  if (seats.length === 0) return [{ isPresent, isCompliant }];
  return seats.map((seat) => ({ isPresent, isCompliant: isCompliant && seat.found?.isLabelled === true }));
}

function staleRow({ workspace, reason, because }: Stale) {
  return {
    address: workspace.label,
    workspace_id: workspace.id,
    reason,
    agents: panesOf(workspace).map(({ id, agent, status }) => ({ pane_id: id, agent, agent_status: status })),
    outcome: because === undefined ? "close" : "keep",
    because,
  };
}
