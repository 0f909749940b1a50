import { Refusal } from "../../../base/refusal.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { herdrBinding, herdrProjection } from "../../../integrations/herdr/host.ts";
import type { ProjectionHost, WorkspaceHead } from "../../../process/pane-host.ts";
import type { Store } from "../../../store/store.ts";
import { inheritedSocket } from "../tmux/client.ts";
import { EVERY_SESSION, tmuxProjection } from "../tmux/projection.ts";
import { closeStale, type HostChange, openPlanned, withProjectionLock } from "./apply.ts";
import { type ProjectionFacts, readFacts } from "./targets.ts";
import { type ProjectionPlan, panesOf, planDesk, type Stale, type WorkspacePlan } from "./workspace-plan.ts";

interface HostSurvey {
  facts: ProjectionFacts;
  plan: ProjectionPlan;
}

/** Reads the Desk and the host, and changes neither. */
export async function surveyDesk(desk: Store, host: ProjectionHost): Promise<HostSurvey> {
  const facts = await readFacts(desk, host.agentPanes);
  const projects = [...facts.projects.values()];
  const labels = new Set([...facts.projects.keys(), ...facts.seats.map(({ address }) => address)]);
  const paths = new Set([...projects.map(({ primary }) => primary), ...facts.seats.map(({ path }) => path)]);

  const matters = ({ label, checkout }: WorkspaceHead): boolean =>
    labels.has(label) || (checkout !== undefined && paths.has(checkout.path));
  return { facts, plan: planDesk(facts, await host.read(matters)) };
}

/** Gives how things stand afterwards. */
export function projectDesk(
  desk: Store,
  host: ProjectionHost,
): Promise<HostSurvey & { changes: HostChange[] }> {
  return withProjectionLock(desk, async () => {
    const before = await surveyDesk(desk, host);
    // Opening comes first, since tmux ends a session with its last window.
    const { changes } = await openPlanned(host, before.plan.workspaces);

    // Meanwhile an agent may have begun to work.
    const after = changes.length === 0 ? before : await surveyDesk(desk, host);
    const closed = await closeStale(host, after.plan.stale);
    return { ...after, changes: [...changes, ...closed] };
  });
}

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

/** Closes a retired driver's stale workspaces, and gives a warning for each that stays. No host can fail it. */
export async function closeRetired(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<string[]> {
  const warnings: string[] = [];

  async function closeIn(host: ProjectionHost): Promise<void> {
    const { plan } = await surveyDesk(desk, host);
    const own = plan.stale.filter(({ workspace }) => workspace.label === seat.address);
    await closeStale(host, own);
    for (const { because } of own) {
      if (because) warnings.push(`The workspace of ${seat.address} stays open: ${because}.`);
    }
  }

  for (const host of hostsOf(desk, seat, env)) {
    await withProjectionLock(desk, () => closeIn(host)).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      warnings.push(`The workspace of ${seat.address} may still be open. ${error.message}`);
    });
  }
  return warnings;
}

/** Where the seat is bound, and where this command runs. */
function hostsOf(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): ProjectionHost[] {
  const sessions = named(herdrBinding(desk, seat)?.session, env.HERDR_SESSION);
  const sockets = named(seat.runtime?.tmux_server?.socket, inheritedSocket(env));
  return [
    ...sessions.map((session) => herdrProjection(desk, session, env)),
    ...sockets.map((socket) => tmuxProjection(desk, { session: EVERY_SESSION, socket }, env)),
  ];
}

function named(...names: (string | undefined)[]): string[] {
  return [...new Set(names)].flatMap((name) => (name?.trim() ? [name] : []));
}
