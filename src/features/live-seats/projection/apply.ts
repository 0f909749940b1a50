import { herdrProjection } from "../../../integrations/herdr/host.ts";
import type { Opened, ProjectionHost } from "../../../process/pane-host.ts";
import { withLock } from "../../../store/lock.ts";
import type { Store } from "../../../store/store.ts";
import { tmuxProjection } from "../tmux/projection.ts";
import type { SeatPlan, Stale, WorkspacePlan } from "./workspace-plan.ts";

export interface HostChoice {
  application: "herdr" | "tmux";
  /** Herdr falls back on `HERDR_SESSION` in `env`. A session is never guessed. */
  session?: string | undefined;
  /** The socket of the tmux server. */
  socket?: string | undefined;
  env: NodeJS.ProcessEnv;
}

/** Nothing if no session was chosen. */
export function openSession(desk: Store, choice: HostChoice): ProjectionHost | undefined {
  const { application, socket, env } = choice;
  const session = choice.session ?? (application === "herdr" ? env.HERDR_SESSION : undefined);
  if (!session?.trim()) return undefined;

  return application === "herdr"
    ? herdrProjection(desk, session, env)
    : tmuxProjection(desk, { session, socket }, env);
}

/** Held from reading a host to changing it, so that two commands never open the same workspace. */
export function withProjectionLock<Result>(desk: Store, work: () => Promise<Result>): Promise<Result> {
  return withLock(desk.local("locks", "projection.lock"), work);
}

export interface HostChange {
  action: "opened" | "labelled" | "closed";
  kind: "workspace" | "tab" | "pane";
  id: string;
  label: string;
}

interface SeatPlace {
  workspace: string;
  tab: string;
  pane: string;
}

interface Applied {
  changes: HostChange[];
  /** By address. */
  places: Map<string, SeatPlace>;
}

/** Opens and labels what the plans lack. Every step is found done by the next plan, so a kill does no harm. */
export async function openPlanned(host: ProjectionHost, plans: WorkspacePlan[]): Promise<Applied> {
  const changes: HostChange[] = [];
  const places = new Map<string, SeatPlace>();
  const workspaceAt = new Map<string | undefined, string>();

  async function settleWorkspace({ target, found }: WorkspacePlan): Promise<Opened> {
    const { label } = target;
    if (!found) {
      const opened = await host.openWorkspace(target, workspaceAt.get(target.parent));
      changes.push({ action: "opened", kind: "workspace", id: opened.workspace, label });
      return opened;
    }
    if (!found.isLabelled) {
      await host.labelWorkspace(found.workspace, label);
      changes.push({ action: "labelled", kind: "workspace", id: found.workspace, label });
    }
    return { workspace: found.workspace };
  }

  async function settleSeat(plan: WorkspacePlan, seat: SeatPlan, opened: Opened): Promise<SeatPlace> {
    const { address: label, found } = seat;
    const { workspace } = opened;
    const spare = seat === plan.seats[0] ? opened.first : undefined;
    const { tab, pane } = found ?? spare ?? (await host.openTab(workspace, plan.target, label));

    if (spare) await host.labelTab(tab, label);
    if (!found?.isLabelled) await host.labelPane(pane, label);

    if (!found) changes.push({ action: "opened", kind: "tab", id: tab, label });
    else if (!found.isLabelled) changes.push({ action: "labelled", kind: "pane", id: pane, label });
    return { workspace, tab, pane };
  }

  for (const plan of plans) {
    const opened = await settleWorkspace(plan);
    workspaceAt.set(plan.target.path, opened.workspace);
    for (const seat of plan.seats) places.set(seat.address, await settleSeat(plan, seat, opened));
  }
  return { changes, places };
}

export async function closeStale(host: ProjectionHost, stale: Stale[]): Promise<HostChange[]> {
  const changes: HostChange[] = [];
  for (const { workspace } of stale.filter(({ because }) => because === undefined)) {
    await host.close(workspace);
    changes.push({ action: "closed", kind: "workspace", id: workspace.id, label: workspace.label });
  }
  return changes;
}
