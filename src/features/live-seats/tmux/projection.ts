import { randomUUID } from "node:crypto";
import { unescape as unescapeMark } from "node:querystring";
import { groupBy } from "../../../base/collections.ts";
import { realPath } from "../../../base/paths.ts";
import { Refusal, UsageError } from "../../../base/refusal.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import {
  checkoutAt,
  type HostWorkspace,
  type ProjectionHost,
  type Tab,
  type WorkspaceFolder,
} from "../../../process/pane-host.ts";
import type { Store } from "../../../store/store.ts";
import { literal, paneIdOf, type Tmux, tmuxAt, verbatim } from "./client.ts";
import { foregroundOf, readPane } from "./pane.ts";
import { openTmuxPane } from "./seat-pane.ts";

/** User options. A window is ours only if `desk` names this Desk; its name proves nothing. */
const MARK = {
  desk: "@deskmoot_desk",
  checkout: "@deskmoot_checkout",
  placement: "@deskmoot_placement",
  workspace: "@deskmoot_workspace",
  tab: "@deskmoot_tab",
  pane: "@deskmoot_pane",
} as const;

const FORMATS = ["socket_path", "session_id", "session_name", "window_id", "pane_id"] as const;

type PaneRow = Awaited<ReturnType<typeof listPanes>>[number];

/** Every pane of the server, and none if it does not run. */
async function listPanes(tmux: Tmux) {
  const marks = Object.values(MARK);
  const rows = await tmux.rows(["list-panes", "-a"], [...FORMATS, ...marks]).catch((error: unknown) => {
    const isDown = error instanceof Refusal && error.code === "host-down" && !/denied/.test(error.message);
    if (isDown) return [];
    throw error;
  });

  for (const row of rows) for (const name of marks) row[name] = unescapeMark(row[name]);
  return rows;
}

/** The value is percent-encoded, since tmux's versions differ in which characters they print as they are. */
function mark(target: string, name: keyof typeof MARK, value: string): string[] {
  return ["set-option", name === "pane" ? "-p" : "-w", "-t", target, MARK[name], encodeURIComponent(value)];
}

/** Stands for all of a server's sessions, where nothing is to be opened. */
export const EVERY_SESSION = "";

/** A tab is a window. A workspace is the windows that are marked with one checkout, and that path is its id. */
export function tmuxProjection(
  desk: Store,
  { session, socket }: { session: string; socket: string | undefined },
  env: NodeJS.ProcessEnv,
): ProjectionHost {
  requireKeptName(session);
  const tmux = tmuxAt(socket, withoutIdentity(env));
  const owner = realPath(desk.root);

  const isInSession = (row: PaneRow): boolean => session === EVERY_SESSION || row.session_name === session;
  const ourPanes = async (): Promise<PaneRow[]> =>
    (await listPanes(tmux)).filter((row) => isInSession(row) && row[MARK.desk] === owner);

  /** One sequence opens and marks the window, so that a kill leaves none unmarked. */
  async function openWindow(folder: WorkspaceFolder, label: string): Promise<{ tab: string; pane: string }> {
    const existing = (await listPanes(tmux)).find(isInSession)?.session_id;
    const open = existing ? ["new-window", "-t", `${existing}:`] : ["new-session", "-s", verbatim(session)];
    const draft = randomUUID();
    const window = `${existing ?? `=${session}`}:=${draft}`;

    const printed = await tmux.run(
      [...open, "-d", "-n", draft, "-c", verbatim(folder.path), "-P", "-F", "#{window_id} #{pane_id}"],
      mark(window, "desk", owner),
      mark(window, "checkout", folder.path),
      mark(window, "placement", folder.linked ? "linked" : "primary"),
      mark(window, "workspace", folder.label),
      ...nameWindow(window, label),
    );
    const [, tab, pane] = printed.match(/^(@\d+) (%\d+)$/m) ?? [];
    if (tab && pane) return { tab, pane };
    throw new Refusal("host-failed", `tmux opened no window for ${label}.`, {
      hint: "The folder of the socket must exist, and be writable.",
    });
  }

  async function boundAgent(seat: Seat, rows: PaneRow[]): Promise<string | undefined> {
    const { runtime } = seat;
    const target = runtime?.addresses.tmux;
    const socket = rows[0]?.socket_path;
    if (!runtime || typeof target !== "string" || socket === undefined) return undefined;

    const tmux_server = runtime.tmux_server ?? { socket };
    if (realPath(tmux_server.socket) !== realPath(socket)) return undefined;

    try {
      const id = await paneIdOf(tmux, target);
      if (!rows.some(({ pane_id }) => pane_id === id)) return undefined;

      const pane = openTmuxPane(desk, { ...seat, runtime: { ...runtime, tmux_server } }, id, env);
      return (await pane.agent()) && id;
    } catch (error) {
      if (error instanceof Refusal && error.code === "no-pane") return undefined;
      throw error;
    }
  }

  return {
    session,
    nests: false,

    async read(matters) {
      const workspaces = asWorkspaces(await ourPanes()).filter(matters);
      const linked = workspaces.filter(({ checkout }) => checkout?.linked);
      for (const pane of linked.flatMap(({ tabs }) => tabs).flatMap(({ panes }) => panes)) {
        pane.agent = foregroundOf(await readPane(tmux, pane.id))?.agent;
      }
      return workspaces;
    },

    async agentPanes(seats) {
      const rows = await listPanes(tmux);
      const panes = new Map<string, string>();
      for (const seat of seats) {
        const pane = await boundAgent(seat, rows);
        if (pane) panes.set(seat.address, pane);
      }
      return panes;
    },

    openWorkspace: async (folder) => ({
      workspace: folder.path,
      first: await openWindow(folder, folder.label),
    }),
    openTab: (_workspace, folder, label) => openWindow(folder, label),

    async labelWorkspace(workspace, label) {
      const rows = (await ourPanes()).filter((row) => row[MARK.checkout] === workspace);
      for (const { window_id } of rows) await tmux.run(mark(window_id, "workspace", label));
    },
    labelTab: async (tab, label) => void (await tmux.run(...nameWindow(tab, label))),
    labelPane: async (pane, label) =>
      void (await tmux.run(mark(pane, "pane", label), ["select-pane", "-t", pane, "-T", literal(label)])),
    close: async ({ tabs }) => void (await tmux.run(...tabs.map(({ id }) => ["kill-window", "-t", id]))),
  };
}

function asWorkspaces(rows: PaneRow[]): HostWorkspace[] {
  // A window that is linked into several sessions is listed once for each.
  const panes = new Map(rows.map((row) => [row.pane_id, row])).values();

  return [...groupBy(panes, (row) => row[MARK.checkout])].map(([id, own]) => {
    const [first] = own as [PaneRow];
    const checkout = checkoutAt(id, first[MARK.placement] === "linked");
    return { id, label: first[MARK.workspace], checkout, tabs: asTabs(own) };
  });
}

function asTabs(rows: PaneRow[]): Tab[] {
  return [...groupBy(rows, (row) => row.window_id)].map(([id, own]) => ({
    id,
    label: own[0]?.[MARK.tab] ?? "",
    panes: own.map((row) => ({ id: row.pane_id, label: row[MARK.pane] || undefined })),
  }));
}

function nameWindow(window: string, label: string): string[][] {
  return [mark(window, "tab", label), ["rename-window", "-t", window, "--", literal(label)]];
}

function requireKeptName(session: string): void {
  if (!/[.:$\\\p{Cc}]/u.test(session)) return;
  throw new UsageError(`tmux cannot name a session ${JSON.stringify(session)}.`, {
    hint: "Leave out dots, colons, dollar signs and backslashes, which tmux would rewrite.",
  });
}

/** A server that we start hands its environment to every pane, and none of them is the caller. */
function withoutIdentity(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const identity = /^(ATDD_WORKFLOW_SEAT|DESKMOOT_(JOB|ACTION|ATTEMPT)|ATDD_FLOW_(PI|HERDR)_.*)$/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !identity.test(name)));
}
