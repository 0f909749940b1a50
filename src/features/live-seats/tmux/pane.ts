import type { TmuxServer } from "../../../desk/seats/seat.ts";
import { noPane } from "../seat-pane.ts";
import type { Tmux } from "./client.ts";

/** The pane option that names the seat whose pane it is. */
const OWNER = "@deskmoot_seat";

const FORMATS = [
  "pane_id",
  "socket_path",
  "pid",
  "start_time",
  OWNER,
  "pane_pid",
  "pane_dead",
  "pane_in_mode",
  "pane_input_off",
  "pane_synchronized",
  "pane_current_command",
  "alternate_on",
  "cursor_x",
  "cursor_y",
  "cursor_flag",
] as const;

export type TmuxPane = Awaited<ReturnType<typeof readPane>>;

/** Refuses with `no-pane` if the server has none of that id. */
export async function readPane(tmux: Tmux, id: string) {
  // For a pane that is gone, tmux still exits 0, and may describe another.
  const [row] = await tmux.rows(["display-message", "-p", "-t", id], FORMATS);
  if (row?.pane_id !== id) throw noPane(`tmux has no pane ${id}.`);

  return {
    id,
    server: { socket: row.socket_path, started: `${row.pid}@${row.start_time}` },
    owner: row[OWNER] || undefined,
    pid: Number(row.pane_pid),
    isDead: row.pane_dead === "1",
    /** In copy mode keys are commands, and synchronized panes all get them. */
    takesKeys: ![row.pane_in_mode, row.pane_input_off, row.pane_synchronized].includes("1"),
    command: row.pane_current_command,
    isFull: row.alternate_on === "1",
    cursor: { x: Number(row.cursor_x), y: Number(row.cursor_y), isShown: row.cursor_flag === "1" },
  };
}

/** Marks the pane as the seat's, and gives the `server` for `bindSeat`. */
export async function claimPane(tmux: Tmux, id: string, address: string): Promise<TmuxServer> {
  const { server } = await readPane(tmux, id);
  await tmux.run(["set-option", "-p", "-t", id, OWNER, address]);
  return server;
}
