import { checkoutAt } from "../../features/live-seats/projection/checkout.ts";
import type { ProjectionHost, HostWorkspace, WorkspaceHead } from "../../features/live-seats/projection/host.ts";
import type { Store } from "../../store/store.ts";
import { herdrBinding } from "./binding.ts";
import { herdrClient } from "./client.ts";
import type { HerdrWorkspace } from "./replies.ts";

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
