import { groupBy } from "../../../base/collections.ts";
import type { HostWorkspace, Pane, Tab } from "../../../process/pane-host.ts";
import {
  deskTargets,
  isSeatActive,
  type ProjectionFacts,
  type Unprojected,
  type WorkspaceTarget,
} from "./targets.ts";

export interface SeatPlan {
  address: string;
  /** Absent if the seat's tab is still to be opened. */
  found?: { tab: string; pane: string; isLabelled: boolean } | undefined;
}

export interface WorkspacePlan {
  target: WorkspaceTarget;
  /** Absent if the workspace is still to be opened. */
  found?: { workspace: string; isLabelled: boolean } | undefined;
  seats: SeatPlan[];
}

export interface ProjectionPlan {
  workspaces: WorkspacePlan[];
  unprojected: Unprojected[];
  stale: Stale[];
}

export function planDesk(facts: ProjectionFacts, workspaces: HostWorkspace[]): ProjectionPlan {
  const { targets, unprojected } = deskTargets(facts);
  return {
    workspaces: matchTargets(targets, workspaces),
    unprojected,
    stale: findStale(facts, targets, workspaces),
  };
}

/** A workspace is known by its checkout, and a primary one without a checkout by its label. */
export function matchTargets(targets: WorkspaceTarget[], workspaces: HostWorkspace[]): WorkspacePlan[] {
  const byPath = groupBy(workspaces, ({ checkout }) => checkout?.path);

  return targets.map((target) => {
    const isLabelled = ({ label }: HostWorkspace): boolean => target.labels.includes(label);
    const atPath = byPath.get(target.path) ?? [];
    const pathless = target.linked ? [] : (byPath.get(undefined) ?? []);
    const workspace = atPath.find(isLabelled) ?? pathless.find(isLabelled) ?? atPath[0];

    return {
      target,
      found: workspace && { workspace: workspace.id, isLabelled: isLabelled(workspace) },
      seats: target.seats.map((address) => ({ address, found: findPane(workspace?.tabs ?? [], address) })),
    };
  });
}

function findPane(tabs: Tab[], address: string): SeatPlan["found"] {
  const candidates = tabs
    .filter(({ label }) => label === address)
    .flatMap(({ id, panes }) => panes.map((pane) => ({ tab: id, pane: pane.id, label: pane.label })));
  const best =
    candidates.find(({ label }) => label === address) ??
    candidates.find(({ label }) => !label) ??
    candidates[0];
  return best && { tab: best.tab, pane: best.pane, isLabelled: best.label === address };
}

export interface Stale {
  workspace: HostWorkspace;
  reason: "retired" | "no active task";
  /** Why it is kept. Without this it is closed. */
  because: string | undefined;
}

export function panesOf({ tabs }: HostWorkspace): Pane[] {
  return tabs.flatMap(({ panes }) => panes);
}

function findStale(facts: ProjectionFacts, targets: WorkspaceTarget[], workspaces: HostWorkspace[]): Stale[] {
  const needed = new Set(targets.map(({ path }) => path));
  const idle = facts.seats.filter((seat) => seat.role === "driver" && !isSeatActive(seat));
  const drivers = new Map(idle.map((seat) => [seat.address, seat]));
  const seatsByPane = new Map(
    facts.seats.filter(isSeatActive).map(({ agentPane, address }) => [agentPane, address]),
  );

  return workspaces.flatMap((workspace): Stale[] => {
    const { label, checkout } = workspace;
    const driver = drivers.get(label);
    if (!driver || !checkout?.linked || needed.has(checkout.path)) return [];
    if (checkout.exists && !facts.projects.get(driver.project)?.linked.has(checkout.path)) return [];

    const panes = panesOf(workspace);
    const because = busyAgent(panes) ?? otherSeat(panes, seatsByPane) ?? deskObjection(facts, driver.project);
    return [{ workspace, reason: driver.isRetired ? "retired" : "no active task", because }];
  });
}

function busyAgent(panes: Pane[]): string | undefined {
  for (const { id, agent, status } of panes) {
    if (status === "working" || status === "blocked") return `the agent in ${id} is ${status}`;
    if (agent && status === undefined) return `${agent} runs in ${id}, and may be working`;
  }
  return undefined;
}

function otherSeat(panes: Pane[], seatsByPane: Map<string | undefined, string>): string | undefined {
  const pane = panes.find(({ id }) => seatsByPane.has(id));
  return pane && `the agent of ${seatsByPane.get(pane.id)} runs in ${pane.id}`;
}

function deskObjection({ closeInactive, faults }: ProjectionFacts, project: string): string | undefined {
  if (!closeInactive) return "multiplexer.close_inactive is not enabled in desk.yaml";

  // It may be the driver's task in progress, or a seat that shares the worktree.
  const fault = faults.find(({ file }) => file.startsWith(`work/${project}/`));
  return fault && `${fault.file} cannot be read`;
}
