import { groupBy } from "../../../base/collections.ts";
import type { ProjectionFacts } from "./facts.ts";
import type { Tab, HostWorkspace } from "./host.ts";
import { findStale, type Stale } from "./stale.ts";
import { deskTargets, type WorkspaceTarget, type Unprojected } from "./targets.ts";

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
