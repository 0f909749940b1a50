import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import stripJsonComments from "strip-json-comments";
import * as v from "valibot";
import { digest } from "../../base/names.ts";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Launch, LaunchRequest, Needs, State } from "../adapter.ts";
import { applyChoice, ownMode, simpleCommands, withoutOptions } from "../arguments.ts";
import { anyProvidersVariables, firstGroups, inHome, textOf } from "../user-files.ts";

/** An agent's own permissions come after the user's, and the last rule that matches wins. */
const AGENT = "deskmoot";

export const OPENCODE_CHOICE = { model: ["--model", "-m"], effort: "--variant" };
const OWN_OPTIONS = {
  switches: ["run", "--auto", "--yolo", "--dangerously-skip-permissions", "--print-logs", "--continue", "-c"],
  valued: ["--agent", "--format", "--log-level", "--title", "--dir"],
};

const READING = {
  "*": "deny",
  // OpenCode asks before it reads a file of secrets, and headless there is nobody to ask.
  read: { "*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" },
  glob: "allow",
  grep: "allow",
  list: "allow",
  lsp: "allow",
  todowrite: "allow",
};

const Config = v.looseObject({
  agent: v.optional(v.looseObject({})),
  plugin: v.optional(v.array(v.unknown()), []),
});

export function launchOpenCode(request: LaunchRequest): Launch {
  const { executable, cwd, env, session } = request;
  const mode = ownMode(request);
  if (mode !== "full") refuseFolderPlugins(cwd);

  const { kept, chosen } = applyChoice(request, OPENCODE_CHOICE);
  const args = withoutOptions(kept, OWN_OPTIONS);
  const argv = [executable, ...args, "run", "--format", "json", "--agent", AGENT];
  argv.push("--print-logs", "--log-level", "ERROR");
  if (mode === "full") argv.push("--auto");
  argv.push(...chosen, ...(request.attached?.images ?? []).map(({ path }) => `--file=${path}`));
  // Without a title, a request to the model is spent on making one up.
  argv.push(...(session ? ["--session", session] : ["--title", "Deskmoot"]));

  const users = usersConfig(env.OPENCODE_CONFIG_CONTENT);
  const config = {
    ...users,
    // Its snapshots are Git folders, which are read-only in the sandbox.
    ...(request.confined && { snapshot: false }),
    plugin: [...users.plugin, ...reporterPlugins(request)],
    // OpenCode falls back to the default agent whenever --agent names none.
    default_agent: AGENT,
    agent: { ...users.agent, [AGENT]: { mode: "primary", permission: permissions({ ...request, mode }) } },
  };
  return {
    argv,
    env: {
      // OpenCode works in $PWD, wherever it was started.
      PWD: cwd,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      ...findJobsSessions(env, cwd),
    },
  };
}

function permissions({ mode, allow, attached }: LaunchRequest): object {
  if (mode === "full") return { "*": "allow" };

  const outside = attached && { external_directory: { "*": "deny", [`${attached.folder}/*`]: "allow" } };
  const reading = { ...READING, ...outside };
  if (mode === "read") return reading;

  // OpenCode would fill in `{env:…}` and `{file:…}`. Its wildcard for one character stands in for the brace.
  const patterns = allow
    .flatMap(simpleCommands)
    .map((command) => `${command.replace(/\{(?=env:|file:)/g, "?")} *`);
  const bash = Object.fromEntries([["*", "deny"], ...patterns.map((pattern) => [pattern, "allow"])]);
  return { ...reading, edit: { "*": "allow", ".git": "deny", ".git/*": "deny" }, bash };
}

function usersConfig(text: string | undefined): v.InferOutput<typeof Config> {
  try {
    return v.parse(Config, JSON.parse(stripJsonComments(text || "{}", { trailingCommas: true })));
  } catch {
    // The parser's own message would quote the text, which may hold a key.
    throw new Refusal("bad-config", "OPENCODE_CONFIG_CONTENT is not a JSON object.", {
      hint: "Correct it, or move it to a file and name that in OPENCODE_CONFIG.",
    });
  }
}

const PLUGIN_FOLDERS = [".opencode/plugin", ".opencode/plugins"];
const FOLDER_CONFIG_FILES = [
  "opencode.json",
  "opencode.jsonc",
  ".opencode/opencode.json",
  ".opencode/opencode.jsonc",
];

/**
 * OpenCode runs a folder's plugins as it starts, whatever its permissions say. Neither --pure nor
 * OPENCODE_DISABLE_PROJECT_CONFIG prevents that, and the last agent in the folder may have written them.
 */
function refuseFolderPlugins(cwd: string): void {
  const source =
    PLUGIN_FOLDERS.find((folder) => holdsScripts(join(cwd, folder))) ??
    FOLDER_CONFIG_FILES.find((file) => namesPlugins(join(cwd, file)));
  if (source === undefined) return;

  throw new Refusal(
    "folder-plugins",
    `OpenCode would run the plugins in ${source} outside its permissions.`,
    {
      hint: "Use another agent with --agent or --reviewer, or move the plugins to ~/.config/opencode.",
    },
  );
}

function holdsScripts(folder: string): boolean {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return false;
  return readdirSync(folder).some((name) => /\.[jt]s$/.test(name));
}

function namesPlugins(file: string): boolean {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  // Trimming also drops a byte order mark.
  const text = readFileSync(file, "utf8").trim();
  try {
    const config = JSON.parse(stripJsonComments(text, { trailingCommas: true }));
    return config.plugin?.length > 0 || config.plugins?.length > 0;
  } catch {
    // OpenCode's own parser may make more of it.
    return text.includes("plugin");
  }
}

/**
 * OpenCode prints a reply or a tool call only once it is over, so that a stall looks just like a long test
 * run. This plugin adds an event when a call starts, and one a second while a reply streams.
 */
const PLUGIN = `
const print = (event) => void process.stdout.write(JSON.stringify(event) + "\\n");
let printedAt = -Infinity;

function showLife() {
  if (performance.now() - printedAt < 1000) return;
  printedAt = performance.now();
  print({ type: "deskmoot_alive" });
}

export const Deskmoot = async () => {
  showLife();
  return {
    event: async ({ event }) => event.type === "message.part.delta" && showLife(),
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const { command, pattern, path, filePath } = args ?? {};
      print({ type: "deskmoot_tool", sessionID, callID, tool, input: { command, pattern, path, filePath } });
    },
  };
};
`;

/** The entries for `plugin` in OpenCode's config. */
function reporterPlugins({ env, scratch }: LaunchRequest): string[] {
  // Before it loads any plugin, it waits for its first download of a package: offline, over a minute.
  if (!existsSync(join(configFolder(env), "package-lock.json"))) return [];

  const path = join(scratch, "opencode-reporter.mjs");
  writeFileSync(path, PLUGIN);
  return [pathToFileURL(path).href];
}

const CONFIG_FILES = ["config.json", "opencode.json", "opencode.jsonc"];
const VARIABLE = /\{env:(\w+)\}/g;
const DATABASES = "deskmoot-sessions";
/** OpenCode must be able to write these, and Seatbelt cannot give a job its own. */
const WORKING_FOLDERS = ["log", "storage"];

export const openCodeState: State = {
  // Its settings may hold a provider's key.
  homes: (env) => [inHome(env, ".local/share/opencode"), dataFolder(env), configFolder(env)],
  needs,
};

function needs(request: LaunchRequest): Needs {
  const { env, cwd } = request;
  const database = jobsDatabase(env, cwd);
  const further = [inHome(env, ".opencode"), env.OPENCODE_CONFIG_DIR ?? ""].filter((path) =>
    existsSync(path),
  );
  const configs = [configFolder(env), ...further];
  const files = configs.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)));
  const settings = [...files, env.OPENCODE_CONFIG ?? ""].map(textOf).join("\n") + env.OPENCODE_CONFIG_CONTENT;

  return {
    folders: [
      {
        path: dataFolder(env),
        // A `wellknown` login names a server that supplies settings.
        guardedLogin: "auth.json",
        logins: ["mcp-auth.json"],
        sessions: [
          dirname(database),
          "tool-output",
          ...(process.platform === "darwin" ? WORKING_FOLDERS : []),
        ],
        temporary: [DATABASES, "*.db", "*.db-*", ...WORKING_FOLDERS],
        // Git would later run with the config that `snapshot` and `repos` hold.
        settings: ["bin", "repos", "snapshot", "worktree"],
      },
      { path: ownFolder(env, "XDG_STATE_HOME", ".local/state"), temporary: ["locks"] },
      { path: ownFolder(env, "XDG_CACHE_HOME", ".cache"), settings: ["bin"] },
      ...configs.map((path) => ({ path })),
    ],
    variables: [
      "OPENCODE_*",
      ...anyProvidersVariables(request, settings),
      ...firstGroups(settings, VARIABLE),
    ],
    env: { OPENCODE_DB: database },
  };
}

/**
 * Beside sessions, a database holds accounts, whose servers supply settings and so plugins. So a confined job
 * shares one only with the jobs in its own folder: never with the user, and a driver never with its reviewer.
 */
function jobsDatabase(env: NodeJS.ProcessEnv, cwd: string): string {
  return resolve(dataFolder(env), DATABASES, digest(realPath(cwd), 16), "opencode.db");
}

/** The variables with which OpenCode goes on with a session that a confined job began in `cwd`. */
export function findJobsSessions(env: NodeJS.ProcessEnv, cwd: string): Record<string, string> {
  const database = jobsDatabase(env, cwd);
  return existsSync(database) ? { OPENCODE_DB: database } : {};
}

function configFolder(env: NodeJS.ProcessEnv): string {
  return ownFolder(env, "XDG_CONFIG_HOME", ".config");
}

function dataFolder(env: NodeJS.ProcessEnv): string {
  return ownFolder(env, "XDG_DATA_HOME", ".local/share");
}

function ownFolder(env: NodeJS.ProcessEnv, variable: string, usual: string): string {
  return join(env[variable] || inHome(env, usual), "opencode");
}
