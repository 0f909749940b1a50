import { join, resolve } from "node:path";
import type { LaunchRequest, Needs, State } from "../../adapter.ts";
import { anyProvidersVariables, inHome, firstGroups, textOf } from "../../user-settings.ts";

// It locks a file even to read it.
const LOCKED = ["auth.json", "mcp-auth.json", "models-store.json", "settings.json", "trust.json"];
const TEMPORARY = [...LOCKED.map((file) => `${file}.lock`), "*.log"];
/** A key in its files may be given as the name of a variable. */
const VARIABLE = /(?:\$\{?|"(?:apiKey|key)"\s*:\s*")([A-Z_][A-Z\d_]*)\b/g;

export const piState: State = { homes: (env) => [inHome(env, ".pi/agent"), agentFolder(env)], needs };

function needs(request: LaunchRequest): Needs {
  const { args, cwd, env } = request;
  const path = agentFolder(env);
  const given = args.find((_, index) => args[index - 1] === "--session-dir");
  const sessions = given ? resolve(cwd, expandHome(given, env)) : sessionFolder(request);

  const text = (...files: string[]): string => files.map((file) => textOf(join(path, file))).join("\n");
  return {
    folders: [{ path, logins: ["auth.json", "mcp-auth.json"], sessions: [sessions], temporary: TEMPORARY }],
    variables: [
      ...anyProvidersVariables(request, text("settings.json")),
      ...firstGroups(text("models.json"), VARIABLE),
    ],
  };
}

/** By default Pi's own place for a folder's sessions, so that `pi --continue` finds them there. */
export function sessionFolder({ cwd, env }: LaunchRequest): string {
  const given = env.PI_CODING_AGENT_SESSION_DIR;
  if (given) return resolve(cwd, expandHome(given, env));
  return join(agentFolder(env), "sessions", `--${cwd.slice(1).replace(/[/\\:]/g, "-")}--`);
}

function agentFolder(env: NodeJS.ProcessEnv): string {
  return expandHome(env.PI_CODING_AGENT_DIR || "~/.pi/agent", env);
}

function expandHome(path: string, env: NodeJS.ProcessEnv): string {
  return /^~(?:\/|$)/.test(path) ? inHome(env, path.slice(1)) : path;
}
