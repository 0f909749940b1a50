import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import { HerdrError, lookUp } from "./state.mjs";
import { paneView, tabView, workspaceView } from "./views.mjs";

/** Beyond any real process id, so that nothing can be signalled by mistake. */
const UNREAL_PID = 2 ** 30;

function worktreeAt(path) {
  if (!existsSync(`${path}/.git`)) return undefined;

  const question = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"];
  const [own, common] = execFileSync("git", question, { cwd: path, encoding: "utf8" }).trim().split("\n");
  return {
    checkout_path: realpathSync(path),
    is_linked_worktree: own !== common,
    repo_key: common,
    repo_name: basename(dirname(common)),
    repo_root: dirname(common),
  };
}

function addTab({ session, terminals }, workspace, { cwd, label, env = [] }) {
  const { workspace_id } = workspace;
  const number = ++workspace.opened;
  const tab = { tab_id: `${workspace_id}:t${number}`, workspace_id, label: label ?? String(number) };
  const pane = {
    pane_id: `${workspace_id}:p${number}`,
    tab_id: tab.tab_id,
    workspace_id,
    cwd: cwd ?? workspace.cwd,
    env: Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s, 2))),
    agent_status: "unknown",
    shell_pid: UNREAL_PID + 2 * session.panes.length,
    typed: [],
  };

  terminals?.open(pane);
  session.tabs.push(tab);
  session.panes.push(pane);
  return { tab: tabView(session, tab), root_pane: paneView(pane) };
}

function addWorkspace(call, { cwd, label = basename(cwd), env }, worktree) {
  const { session, flags } = call;
  const workspace = { workspace_id: `w${++session.opened}`, label, cwd, worktree, opened: 0 };
  session.workspaces.push(workspace);
  if (!flags["no-focus"]) session.focused = workspace.workspace_id;

  const first = addTab(call, workspace, { cwd, env });
  return { workspace: workspaceView(session, workspace), ...first };
}

function shownAgain(session, workspace) {
  const pane = session.panes.find((each) => each.workspace_id === workspace.workspace_id);
  const tab = tabView(session, lookUp(session, "tab", pane.tab_id));
  return { workspace: workspaceView(session, workspace), tab, root_pane: paneView(pane) };
}

function openWorktree(call) {
  const { session, flags } = call;
  const primary = lookUp(session, "workspace", flags.workspace);
  const [home, worktree] = [worktreeAt(primary.cwd), worktreeAt(flags.path)];
  if (!worktree || worktree.repo_key !== home?.repo_key) {
    throw new HerdrError("worktree_not_found", `no worktree at ${flags.path}`);
  }

  // A primary need not show its checkout until it has a linked workspace.
  primary.worktree = home;
  const open = session.workspaces.find((each) => each.worktree?.checkout_path === worktree.checkout_path);
  const shown = open
    ? shownAgain(session, open)
    : addWorkspace(call, { ...flags, cwd: flags.path }, worktree);
  const { checkout_path: path, is_linked_worktree } = worktree;
  const plain = { is_bare: false, is_detached: false, is_prunable: false };
  return {
    type: "worktree_opened",
    ...shown,
    already_open: open !== undefined,
    worktree: { path, is_linked_worktree, label: shown.workspace.label, ...plain },
  };
}

function closeWorkspace({ session, terminals }, id) {
  const { worktree } = lookUp(session, "workspace", id);
  const isLinkedToIt = (other) =>
    worktree?.is_linked_worktree === false &&
    other.worktree?.is_linked_worktree &&
    other.worktree.repo_key === worktree.repo_key;
  const closing = [id, ...session.workspaces.filter(isLinkedToIt).map((each) => each.workspace_id)];
  const closes = (record) => closing.includes(record.workspace_id);

  for (const pane of session.panes.filter(closes)) terminals?.close(pane);
  for (const kind of ["workspaces", "tabs", "panes"]) {
    session[kind] = session[kind].filter((record) => !closes(record));
  }
  return { type: "ok" };
}

function listed({ session, flags }, kind) {
  if (flags.workspace === undefined) return session[kind];
  lookUp(session, "workspace", flags.workspace);
  return session[kind].filter((each) => each.workspace_id === flags.workspace);
}

const renamed = (session, kind, id, label) => Object.assign(lookUp(session, kind, id), { label });

export const LAYOUT_COMMANDS = {
  "workspace list": ({ session }) => ({
    type: "workspace_list",
    workspaces: session.workspaces.map((workspace) => workspaceView(session, workspace)),
  }),
  "workspace create": (call) => ({ type: "workspace_created", ...addWorkspace(call, call.flags) }),
  "workspace rename": ({ session }, id, label) => ({
    type: "workspace_info",
    workspace: workspaceView(session, renamed(session, "workspace", id, label)),
  }),
  "workspace close": closeWorkspace,
  "worktree open": openWorktree,
  "tab list": (call) => ({
    type: "tab_list",
    tabs: listed(call, "tabs").map((tab) => tabView(call.session, tab)),
  }),
  "tab create": (call) => ({
    type: "tab_created",
    ...addTab(call, lookUp(call.session, "workspace", call.flags.workspace), call.flags),
  }),
  "tab rename": ({ session }, id, label) => ({
    type: "tab_info",
    tab: tabView(session, renamed(session, "tab", id, label)),
  }),
  "pane list": (call) => ({ type: "pane_list", panes: listed(call, "panes").map(paneView) }),
  "pane get": ({ session }, id) => ({ type: "pane_info", pane: paneView(lookUp(session, "pane", id)) }),
  "pane rename": ({ session }, id, label) => ({
    type: "pane_info",
    pane: paneView(renamed(session, "pane", id, label)),
  }),
};
