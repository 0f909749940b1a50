import { execFile } from "node:child_process";
import { basename } from "node:path";
import { promisify } from "node:util";
import type { TmuxServer } from "../../../desk/seats/seat.ts";
import { noPane } from "../../../process/pane-host.ts";
import { listProcesses, readProc, readStat } from "../../../process/table.ts";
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

const SHELL = /^-?(sh|(a|ba|rba|da|z|k|mk|ok|lok|c|tc|fi|ya|xon|pw|o|y)sh|nu|elvish|busybox|login)[\d.-]*$/;

/** The program or package of an agent with a screen of its own, or of the command that launches one. */
const DRAWING_AGENT =
  /(?:^|\/)(claude|codex|pi|gemini|opencode|deskmoot)(?:(?:-code|-cli|-ai|-coding-agent)\b|(?:\.\w+|@.*)?$)/;

interface Foreground {
  agent: string;
  /** Then a bare line means that it is still starting, and its first dialog would get the keys. */
  drawsPrompt: boolean;
}

function isShell(program: string): boolean {
  return SHELL.test(basename(program));
}

/** The program in the pane's foreground, unless that is a shell or this very command. */
export function foregroundOf(pane: TmuxPane): Foreground | undefined {
  if (pane.isDead || pane.command === "") return undefined;

  const group = foregroundGroup(pane.pid);
  const names = group.flatMap(({ argv }) => argv).flatMap((word) => DRAWING_AGENT.exec(word)?.[1] ?? []);
  const isOurs = group.some(({ pid }) => pid === process.pid);
  if (isOurs && names.every((name) => name === "deskmoot")) return undefined;

  // Where its processes cannot be seen, nothing tells what it is.
  const drawsPrompt = names.length > 0 || DRAWING_AGENT.test(pane.command) || group.length === 0;
  if (!isShell(pane.command)) return { agent: pane.command, drawsPrompt };

  // tmux names only the leader of the foreground group, which may be a script that started the agent.
  const [program = "", ...args] = group.find((each) => each.pid === each.group)?.argv ?? [];
  if (!isShell(program) || args.every((word) => word.startsWith("-"))) return undefined;

  const agent = group.map(({ argv }) => basename(argv[0] ?? "")).find((name) => !isShell(name));
  return agent ? { agent, drawsPrompt } : undefined;
}

/** The seat that the foreground program was started as. Only Linux tells. */
export function seatOfForeground({ pid }: TmuxPane): string | undefined {
  const prefix = "ATDD_WORKFLOW_SEAT=";
  const leader = readStat(pid)?.(8);
  const variables = readProc(`${leader}/environ`)?.split("\0");
  return variables?.find((each) => each.startsWith(prefix))?.slice(prefix.length) || undefined;
}

function foregroundGroup(panePid: number): { pid: number; group: number; argv: string[] }[] {
  const processes = listProcesses();
  const foreground = processes.find(({ pid }) => pid === panePid)?.foreground;
  return processes
    .filter(({ group }) => group === foreground)
    .map(({ pid, group, words }) => ({ pid, group, argv: words() }));
}

/** A killed agent leaves its terminal raw, where a shell such as dash never sees the end of a line. */
export async function reviveShell(tmux: Tmux, pane: string, env: NodeJS.ProcessEnv): Promise<void> {
  const [row] = await tmux.rows(["display-message", "-p", "-t", pane], ["pane_tty"]);
  if (!row) return;

  const device = [process.platform === "linux" ? "-F" : "-f", row.pane_tty];
  const stty = (setting: string) => promisify(execFile)("stty", [...device, setting], { env });
  // A shell's own line editor leaves signals on.
  if (!/(^|\s)-isig\b/.test((await stty("-a")).stdout)) return;

  await stty("sane");
  await tmux.run(["send-keys", "-R", "-t", pane], ["send-keys", "-t", pane, "C-c"]);
}
