import { existsSync } from "node:fs";
import { join } from "node:path";
import type { LaunchRequest, Needs, State } from "../../adapter.ts";
import { anyProvidersVariables, inHome, firstGroups, textOf } from "../../user-settings.ts";

const CONFIG_FILES = ["config.json", "opencode.json", "opencode.jsonc"];
const VARIABLE = /\{env:(\w+)\}/g;

export const openCodeState: State = {
  // Its settings may hold a provider's key.
  homes: (env) => [inHome(env, ".local/share/opencode"), dataFolder(env), configFolder(env)],
  needs,
};

function needs(request: LaunchRequest): Needs {
  const { env } = request;
  const further = [inHome(env, ".opencode"), env.OPENCODE_CONFIG_DIR ?? ""].filter((path) =>
    existsSync(path),
  );
  const configs = [configFolder(env), ...further];
  const files = configs.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)));
  const settings = [...files, env.OPENCODE_CONFIG ?? ""].map(textOf).join("\n") + env.OPENCODE_CONFIG_CONTENT;

  return {
    folders: [
      // SQLite makes and removes files beside the database, so the whole folder is shared.
      // Git would later run with the config that `snapshot` and `repos` hold.
      { path: dataFolder(env), sessions: ["."], settings: ["bin", "repos", "snapshot", "worktree"] },
      { path: ownFolder(env, "XDG_STATE_HOME", ".local/state"), temporary: ["locks"] },
      { path: ownFolder(env, "XDG_CACHE_HOME", ".cache"), settings: ["bin"] },
      ...configs.map((path) => ({ path })),
    ],
    variables: ["OPENCODE_*", ...anyProvidersVariables(request, settings), ...firstGroups(settings, VARIABLE)],
  };
}

export function configFolder(env: NodeJS.ProcessEnv): string {
  return ownFolder(env, "XDG_CONFIG_HOME", ".config");
}

function dataFolder(env: NodeJS.ProcessEnv): string {
  return ownFolder(env, "XDG_DATA_HOME", ".local/share");
}

function ownFolder(env: NodeJS.ProcessEnv, variable: string, usual: string): string {
  return join(env[variable] || inHome(env, usual), "opencode");
}
