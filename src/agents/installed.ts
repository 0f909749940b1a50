import { spawn } from "node:child_process";
import { findProgram } from "../base/paths.ts";
import { withoutServiceKeys } from "../base/secrets/names.ts";
import { signalGroup } from "../git/process.ts";
import type { Adapter } from "./adapter.ts";
import { ADAPTERS } from "./adapters.ts";

const VERSION_DEADLINE_MS = 20_000;
const VERSION_OUTPUT_LENGTH = 4096;
const VERSION = /(?<!\d)\d+\.\d+[\w.+-]*/;

/** What an agent that started us left in our environment. A child would take it for its own session. */
export const SESSION_VARIABLES: string[] = Object.values(ADAPTERS).flatMap(
  (adapter) => adapter.sessionVariables,
);

/** Portfolio entries for the agents on `PATH` or where `executables` puts them, strongest first. */
export function installedAgents(
  env: NodeJS.ProcessEnv,
  executables: Record<string, string> = {},
): { id: string; executable: string }[] {
  return Object.values(ADAPTERS).flatMap(({ runtime, program }) =>
    program && findProgram(executables[program.name] ?? program.name, env)
      ? [{ id: runtime, executable: program.name }]
      : [],
  );
}

/** The number that `--version` prints; nothing if the program fails, hangs or prints none. */
export function programVersion(
  [program = "", ...args]: string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  return new Promise((settle) => {
    // Its own group, since several agents are launchers that start the real program as a child.
    const child = spawn(program, [...args, "--version"], {
      // A launcher would look in the current repository for what to start.
      cwd: "/",
      env: withoutServiceKeys(env),
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(0, VERSION_OUTPUT_LENGTH);
    });

    const deadline = setTimeout(() => {
      child.stdout.destroy();
      signalGroup(child, "SIGKILL");
    }, VERSION_DEADLINE_MS);

    child.on("error", () => settle(undefined));
    child.on("close", (status) => {
      clearTimeout(deadline);
      settle(status === 0 ? VERSION.exec(output)?.[0] : undefined);
    });
  });
}

/** The names of the variables whose key this agent may use in place of the user's subscription. */
export function keysInUse(adapter: Adapter, env: NodeJS.ProcessEnv): string[] {
  return adapter.keyVariables.filter((name) => env[name]);
}
