import { unescape as unescapeMark } from "node:querystring";
import { Refusal } from "../../../base/refusal.ts";
import type { Tmux } from "./client.ts";

/** User options. A window is ours only if `desk` names this Desk; its name proves nothing. */
export const MARK = {
  desk: "@deskmoot_desk",
  checkout: "@deskmoot_checkout",
  placement: "@deskmoot_placement",
  workspace: "@deskmoot_workspace",
  tab: "@deskmoot_tab",
  pane: "@deskmoot_pane",
} as const;

const FORMATS = ["socket_path", "session_id", "session_name", "window_id", "pane_id"] as const;

export type PaneRow = Awaited<ReturnType<typeof listPanes>>[number];

/** Every pane of the server, and none if it does not run. */
export async function listPanes(tmux: Tmux) {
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
export function mark(target: string, name: keyof typeof MARK, value: string): string[] {
  return ["set-option", name === "pane" ? "-p" : "-w", "-t", target, MARK[name], encodeURIComponent(value)];
}
