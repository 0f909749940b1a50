import { join } from "node:path";
import { realPath } from "../../../base/paths.ts";
import type { LaunchRequest, Needs, State, StateFolder } from "../../adapter.ts";
import { inHome, textOf } from "../../user-settings.ts";

const LOGIN = ".credentials.json";
const LONGEST_NAME = 200;
const LOCKS = [".oauth_refresh.lock", ".oauth_refresh.lock.owner", ".storage-write.lock"];
// The user's live sessions run what `shell-snapshots` and `session-env` hold.
const TEMPORARY = [
  ...["backups", "cache", "daemon", "debug", "file-history", "history.jsonl", "ide", "paste-cache", "plans"],
  ...["session-env", "sessions", "shell-snapshots", "statsig", "tasks", "telemetry", "todos"],
];
const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: "AWS_*",
  CLAUDE_CODE_USE_VERTEX: "GOOGLE_*",
  CLAUDE_CODE_USE_FOUNDRY: "AZURE_*",
};

export const claudeState: State = {
  homes: (env) => [
    inHome(env, ".claude"),
    inHome(env, ".claude.json"),
    inHome(env, ".claude.json.backup"),
    configFolder(env),
    loginFolder(env),
  ],
  needs,
};

function needs({ cwd, env }: LaunchRequest): Needs {
  const path = configFolder(env);
  const project = join("projects", projectName(realPath(cwd)));
  const login = { logins: [LOGIN], temporary: LOCKS };
  const folders: StateFolder[] = [
    {
      ...login,
      path,
      sessions: [project],
      temporary: [...LOCKS, ...TEMPORARY],
      // Later sessions read it as instructions.
      settings: [join(project, "memory")],
    },
  ];
  if (loginFolder(env) !== path) folders.push({ ...login, path: loginFolder(env) });
  if (process.platform === "darwin") folders.push({ path: inHome(env, "Library"), sessions: ["Keychains"] });

  const settings = textOf(join(path, "settings.json"));
  const clouds = Object.entries(CLOUDS).filter(([name]) => env[name] || settings.includes(name));
  return {
    folders,
    // It names MCP servers, and neither a session nor a token's renewal needs to write it.
    reads: env.CLAUDE_CONFIG_DIR ? [] : [inHome(env, ".claude.json")],
    variables: ["ANTHROPIC_*", "CLAUDE_CODE_*", ...clouds.map(([, variables]) => variables)],
    // Without this it refuses `bypassPermissions` to root.
    env: { IS_SANDBOX: "1" },
  };
}

function configFolder(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_CONFIG_DIR || inHome(env, ".claude");
}

function loginFolder(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_SECURESTORAGE_CONFIG_DIR || configFolder(env);
}

/** Claude Code's own name for a folder's sessions. */
function projectName(cwd: string): string {
  const name = cwd.replace(/[^a-zA-Z0-9]/g, "-");
  if (name.length <= LONGEST_NAME) return name;

  const hash = cwd.split("").reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, LONGEST_NAME)}-${Math.abs(hash).toString(36)}`;
}
