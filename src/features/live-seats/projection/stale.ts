import type { ProjectionFacts } from "./facts.ts";
import type { Pane, HostWorkspace } from "./host.ts";
import { isSeatActive, type WorkspaceTarget } from "./targets.ts";

export interface Stale {
  workspace: HostWorkspace;
  reason: "retired" | "no active task";
  /** Why it is kept. Without this it is closed. */
  because: string | undefined;
}

export function panesOf({ tabs }: HostWorkspace): Pane[] {
  return tabs.flatMap(({ panes }) => panes);
}

export function findStale(facts: ProjectionFacts, targets: WorkspaceTarget[], workspaces: HostWorkspace[]): Stale[] {
  const needed = new Set(targets.map(({ path }) => path));
  const idle = facts.seats.filter((seat) => seat.role === "driver" && !isSeatActive(seat));
  const drivers = new Map(idle.map((seat) => [seat.address, seat]));
  const seatsByPane = new Map(facts.seats.filter(isSeatActive).map(({ agentPane, address }) => [agentPane, address]));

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
