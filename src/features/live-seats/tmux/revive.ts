import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Tmux } from "./client.ts";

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
