import { isDeepStrictEqual } from "node:util";
import { listSeats, type Seat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import {
  ASKING,
  checkoutAt,
  type HostWorkspace,
  NO_AGENT_IN_PANE,
  noPane,
  type ProjectionHost,
  type SeatPane,
  UNKNOWN,
  WORKING,
  type WorkspaceHead,
} from "../../process/pane-host.ts";
import type { Store } from "../../store/store.ts";
import { herdrClient } from "./client.ts";
import { type HerdrWorkspace, isIdle } from "./protocol.ts";

/** A bare pane id is in the Desk's `herdr_session`, and without one it names no pane. */
export function herdrBinding(desk: Store, seat: Seat): { session: string; pane: string } | undefined {
  const address = seat.runtime?.addresses.herdr;
  if (typeof address !== "string") return address;

  const session = readSettings(desk).herdr_session;
  return session ? { session, pane: address } : undefined;
}

const DEADLINE_MS = 3000;

/** Why nothing may be typed at an agent that shows this screen, if there is a reason. */
type ScreenCheck = (agent: string, screen: string) => string | undefined;

/** A Herdr pane bears no mark of its seat, so it belongs to the one that was bound to it last. */
export function openBoundHerdrPane(
  desk: Store,
  seat: Seat,
  env: NodeJS.ProcessEnv,
  check: ScreenCheck,
): SeatPane {
  const binding = herdrBinding(desk, seat);
  if (!binding) throw noPane("Its binding does not say which Herdr session holds its pane.");

  const boundAt = ({ runtime }: Seat): string => runtime?.attached_at ?? "";
  const successor = listSeats(desk)
    .rows.filter((other) => other.runtime?.application === "herdr" && boundAt(other) > boundAt(seat))
    .find((other) => other.address !== seat.address && isDeepStrictEqual(herdrBinding(desk, other), binding));
  if (successor) throw noPane(`The pane ${binding.pane} now belongs to ${successor.address}.`);
  return openHerdrPane(binding, env, check);
}

export function openHerdrPane(
  { session, pane: id }: { session: string; pane: string },
  env: NodeJS.ProcessEnv,
  check?: ScreenCheck,
): SeatPane {
  const herdr = herdrClient(session, env, { timeoutMs: DEADLINE_MS });

  async function read() {
    const pane = await herdr.findPane(id);
    if (!pane) throw noPane(`The Herdr session ${session} has no pane ${id}.`);
    return pane;
  }

  return {
    id,

    async agent() {
      const pane = await read();
      return pane.agent ? { agent: pane.agent, isIdle: isIdle(pane) } : undefined;
    },

    async submit(line) {
      const { agent, agent_status } = await read();
      if (!agent) return NO_AGENT_IN_PANE;
      if (agent_status === "blocked") return ASKING;
      if (agent_status === "working") return WORKING;
      if (agent_status === "unknown") return UNKNOWN;

      // Herdr would add the line to whatever the prompt holds, and send both.
      const obstacle = check?.(agent, await herdr.readScreen(id));
      if (obstacle) return obstacle;

      await herdr.promptAgent(id, line);
      return undefined;
    },
  };
}

export function herdrProjection(desk: Store, session: string, env: NodeJS.ProcessEnv): ProjectionHost {
  const herdr = herdrClient(session, env);

  async function withTabs(head: WorkspaceHead): Promise<HostWorkspace> {
    const [tabs, panes] = await Promise.all([herdr.listTabs(head.id), herdr.listPanes(head.id)]);
    const panesIn = (tab: string) =>
      panes
        .filter(({ tab_id }) => tab_id === tab)
        .map(({ pane_id, label, agent, agent_status }) => ({
          id: pane_id,
          label,
          agent,
          status: agent_status,
        }));
    return {
      ...head,
      tabs: tabs.map(({ tab_id, label }) => ({ id: tab_id, label, panes: panesIn(tab_id) })),
    };
  }

  return {
    session,
    nests: true,

    async read(matters) {
      const workspaces: HostWorkspace[] = [];
      const heads = (await herdr.listWorkspaces()).map(headOf);
      for (const head of heads.filter(matters)) workspaces.push(await withTabs(head));
      return workspaces;
    },

    async agentPanes(seats) {
      const bound = seats.flatMap((seat) => {
        const binding = herdrBinding(desk, seat);
        return binding?.session === session ? [[seat.address, binding.pane] as const] : [];
      });
      const agents = bound.length === 0 ? [] : await herdr.listAgents();
      const running = new Set(agents.map(({ pane_id }) => pane_id));
      return new Map(bound.filter(([, pane]) => running.has(pane)));
    },

    async openWorkspace({ label, path }, primary) {
      const made =
        primary === undefined
          ? { ...(await herdr.createWorkspace({ cwd: path, label })), already_open: false }
          : await herdr.openWorktree({ primary, path, label });
      const first = { tab: made.tab.tab_id, pane: made.root_pane.pane_id };
      return { workspace: made.workspace.workspace_id, first: made.already_open ? undefined : first };
    },

    async openTab(workspace, { path }, label) {
      const { tab, root_pane } = await herdr.createTab(workspace, { cwd: path, label });
      return { tab: tab.tab_id, pane: root_pane.pane_id };
    },

    labelWorkspace: async (workspace, label) => void (await herdr.renameWorkspace(workspace, label)),
    labelTab: async (tab, label) => void (await herdr.renameTab(tab, label)),
    labelPane: async (pane, label) => void (await herdr.renamePane(pane, label)),
    close: ({ id }) => herdr.closeWorkspace(id),
  };
}

function headOf({ workspace_id: id, label, worktree }: HerdrWorkspace): WorkspaceHead {
  return { id, label, checkout: worktree && checkoutAt(worktree.checkout_path, worktree.is_linked_worktree) };
}
