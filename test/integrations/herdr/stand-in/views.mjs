const inside = (records, workspace) => records.filter((each) => each.workspace_id === workspace.workspace_id);

function busiest(panes) {
  const shown = (status) => panes.some((pane) => pane.agent_status === status);
  return ["blocked", "working", "done", "idle"].find(shown) ?? "unknown";
}

export function workspaceView(session, workspace) {
  const { workspace_id, label, worktree } = workspace;
  const [tabs, panes] = [inside(session.tabs, workspace), inside(session.panes, workspace)];
  return {
    workspace_id,
    label,
    worktree,
    number: session.workspaces.indexOf(workspace) + 1,
    focused: session.focused === workspace_id,
    active_tab_id: tabs[0]?.tab_id ?? "",
    tab_count: tabs.length,
    pane_count: panes.length,
    agent_status: busiest(panes),
  };
}

export function tabView(session, tab) {
  const panes = session.panes.filter((pane) => pane.tab_id === tab.tab_id);
  const number = inside(session.tabs, tab).indexOf(tab) + 1;
  return { ...tab, number, focused: false, pane_count: panes.length, agent_status: busiest(panes) };
}

function terminalView(pane) {
  const { pane_id, tab_id, workspace_id, cwd, agent, agent_status, agent_session } = pane;
  return {
    ...{ pane_id, tab_id, workspace_id, cwd, agent, agent_status },
    agent_session: agent_session && { agent, source: `herdr:${agent}`, kind: "path", ...agent_session },
    terminal_id: `term-${pane_id}`,
    focused: false,
    revision: pane.typed.length,
  };
}

export const paneView = (pane) => ({ ...terminalView(pane), label: pane.label });
export const agentView = (pane) => ({ ...terminalView(pane), name: pane.name });

export function processView(pane) {
  const { pane_id, shell_pid, agent } = pane;
  const implied = agent ? { pid: shell_pid + 1, name: agent } : { pid: shell_pid, name: "sh" };
  return { pane_id, shell_pid, foreground_processes: pane.processes ?? [implied] };
}
