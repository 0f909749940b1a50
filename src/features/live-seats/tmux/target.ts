import { spawnSync } from "node:child_process";
import { Refusal } from "../../../base/refusal.ts";
import { noPane } from "../seat-pane.ts";
import { DEADLINE_MS, sequenceOf, type Tmux } from "./client.ts";

const PANE_ID = /^%\d+$/;

/** The id of the pane that a target such as `work:0.1` names now. Refuses with `no-pane` if there is none. */
export async function paneIdOf(tmux: Tmux, target: string): Promise<string> {
  if (PANE_ID.test(target)) return target;

  const printed = await tmux.run(...lookup(target)).catch((error: unknown) => {
    if (error instanceof Refusal && error.code === "host-failed") return "";
    throw error;
  });
  const id = idIn(printed);
  if (id === undefined) throw noPane(`tmux has no pane ${target}.`);
  return id;
}

/** The same for a caller that cannot wait, on the server that it runs in. Any trouble gives nothing. */
export function paneIdHere(target: string, env: NodeJS.ProcessEnv): string | undefined {
  if (PANE_ID.test(target)) return target;

  const options = { env, encoding: "utf8", timeout: DEADLINE_MS, killSignal: "SIGKILL" } as const;
  const { status, stdout } = spawnSync("tmux", sequenceOf(lookup(target)), options);
  return status === 0 ? idIn(stdout) : undefined;
}

/** For a target that is gone, `display-message` may describe another pane, but `capture-pane` fails first. */
function lookup(target: string): string[][] {
  return [
    ["capture-pane", "-p", "-E", "0", "-t", target],
    ["display-message", "-p", "-t", target, "#{pane_id}"],
  ];
}

function idIn(printed: string): string | undefined {
  return /\n(%\d+)\n$/.exec(printed)?.[1];
}
