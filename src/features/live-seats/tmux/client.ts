import { execFile, spawnSync } from "node:child_process";
import { findProgram } from "../../../base/paths.ts";
import { Refusal } from "../../../base/refusal.ts";
import { withoutServiceKeys } from "../../../base/secrets/names.ts";
import { noPane } from "../../../process/pane-host.ts";

const DEADLINE_MS = 3000;

/** A tab would do, but folders and titles may hold one. */
const SEPARATOR = "\u241f";

/** What tmux says when nothing listens at the socket. */
const NO_SERVER = /no server running|error connecting to|server exited/;

export interface Tmux {
  /** Runs the commands as one sequence and gives what they print. Each word arrives as it is. */
  run(...commands: string[][]): Promise<string>;
  /** Runs a command that takes `-F`, and gives one row a line with the named formats, such as `pane_id`. */
  rows<Name extends string>(command: string[], names: readonly Name[]): Promise<Record<Name, string>[]>;
}

/** The socket of the server that this process runs in. `TMUX` is `<socket>,<pid>,<session>`. */
export function inheritedSocket(env: NodeJS.ProcessEnv): string | undefined {
  return env.TMUX?.replace(/,[^,]*,[^,]*$/, "") || undefined;
}

/** For a format that tmux expands and then draws, such as a window's name. A folder needs `verbatim`. */
export function literal(text: string): string {
  return text.replaceAll("#", "##");
}

/** For a format whose result is not drawn: tmux halves each run of `#`, except one before `[`. */
export function verbatim(text: string): string {
  return text.replace(/#+(?![#[])/g, "$&$&");
}

/** The arguments that run these commands in turn, up to the first that fails. */
function sequenceOf(commands: string[][]): string[] {
  // A word that ends in a semicolon would end its command.
  const escaped = commands.map((words) => words.map((word) => word.replace(/;$/, "\\;")));
  return escaped.flatMap((words) => [";", ...words]).slice(1);
}

/**
 * Without a socket, tmux picks the server: that of `TMUX`, else its default.
 * Refuses with `host-missing`, `host-down`, `host-timeout` or `host-failed`.
 */
export function tmuxAt(socket: string | undefined, env: NodeJS.ProcessEnv): Tmux {
  // Without -u, tmux outside a UTF-8 locale prints `_` for each letter beyond ASCII.
  const options = ["-u", ...(socket === undefined ? [] : ["-S", socket])];

  function run(...commands: string[][]): Promise<string> {
    return call([...options, ...sequenceOf(commands)], env);
  }

  async function rows<Name extends string>([name = "", ...words]: string[], names: readonly Name[]) {
    const end = `${SEPARATOR}\n`;
    const format = names.map((each) => `#{${each}}${SEPARATOR}`).join("");
    const lines = (await run([name, "-F", format, ...words])).split(end).slice(0, -1);

    return lines.map((line) => {
      const values = line.split(SEPARATOR);
      return Object.fromEntries(names.map((each, at) => [each, values[at] ?? ""])) as Record<Name, string>;
    });
  }

  return { run, rows };
}

async function call(args: string[], env: NodeJS.ProcessEnv): Promise<string> {
  const program = findProgram("tmux", env);
  if (!program) {
    throw new Refusal("host-missing", "tmux is not installed.", { hint: "Install it, or add it to PATH." });
  }

  return new Promise((resolve, reject) => {
    // A server that this call starts hands its environment to every pane.
    const options = { env: withoutServiceKeys(env), timeout: DEADLINE_MS, killSignal: "SIGKILL" } as const;
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else reject(failure(error.killed === true, stderr.trim() || error.message));
    });
  });
}

function failure(isLate: boolean, said: string): Refusal {
  const hint = "See whether its server answers: tmux list-sessions";
  if (isLate) return new Refusal("host-timeout", "tmux did not answer in time.", { hint });
  return new Refusal(NO_SERVER.test(said) ? "host-down" : "host-failed", `tmux: ${said}`, { hint });
}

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
