import { join } from "node:path";
import * as v from "valibot";
import { realPath } from "../../base/paths.ts";
import type { Launch, LaunchRequest, Needs, State, StateFolder } from "../adapter.ts";
import { applyChoice, simpleCommands, withoutOptions } from "../arguments.ts";
import { parseEvent } from "../transcript.ts";
import { inHome, textOf } from "../user-files.ts";
import type { ClaudeBridgeSettings } from "./claude-bridge.ts";

export const CLAUDE_CHOICE = { model: ["--model"], effort: "--effort" };
const OWN_OPTIONS = {
  switches: ["--dangerously-skip-permissions", "--allow-dangerously-skip-permissions", "--continue", "-c"],
  valued: ["--permission-mode", "--input-format"],
};

const WITHOUT_SANDBOX = ["--settings", JSON.stringify({ sandbox: { enabled: false } })];

const READING_TOOLS = "Read,Grep,Glob";
const WRITING_TOOLS = "Edit,Write,NotebookEdit,Bash";
// Those left out schedule later work, write to other sessions or move to another worktree.
const DRIVER_TOOLS = `${READING_TOOLS},${WRITING_TOOLS},Task,Skill,WebFetch,WebSearch`;

export function launchClaude(request: LaunchRequest): Launch {
  const { executable, effort, session } = request;
  const { kept, chosen } = applyChoice(request, CLAUDE_CHOICE);
  const argv = [
    executable,
    ...(request.confined ? WITHOUT_SANDBOX : []),
    ...withoutOptions(kept, OWN_OPTIONS),
  ];
  if (request.attached) argv.push("--add-dir", request.attached.folder);
  argv.push("--print", "--output-format", "stream-json", "--verbose");
  // Headless, the folder's own hooks and MCP servers would run without anyone being asked.
  argv.push("--setting-sources", "user", "--strict-mcp-config", ...permissions(request));
  argv.push(...chosen);
  if (session) argv.push("--resume", session);

  const env = {
    // Otherwise `@~/.ssh/config` in a goal or a diff sends that file to the model, whatever the mode.
    CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
    // Work in the background would go on after the answer, when its folder is being committed.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    // An inherited value would outrank --effort.
    ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: effort }),
  };
  return { argv: bridged(argv, request), env };
}

function bridged(argv: string[], { attached, steeringFile }: LaunchRequest): string[] {
  const settings: ClaudeBridgeSettings = { images: attached?.images ?? [], steeringFile };
  if (settings.images.length === 0 && !steeringFile) return argv;

  // The build puts the bridge beside the program's chunks and the library.
  const bridge = [process.execPath, join(import.meta.dirname, "claude-bridge.js"), JSON.stringify(settings)];
  return [...bridge, ...argv, "--input-format", "stream-json", "--replay-user-messages"];
}

const Steered = v.object({ type: v.literal("system"), subtype: v.literal("steered"), id: v.string() });

/** The bridge prints this event when Claude Code takes a message in. */
export function steeringTakenByClaude(line: string): string | undefined {
  return line.includes('"steered"') ? parseEvent(Steered, line)?.id : undefined;
}

function permissions({ mode, allow, confined }: LaunchRequest): string[] {
  if (mode === "full") return ["--permission-mode", "bypassPermissions"];
  if (mode === "read") {
    // A --tools among the user's arguments adds to ours, but a refusal outranks both.
    return ["--permission-mode", "dontAsk", "--tools", READING_TOOLS, "--disallowedTools", WRITING_TOOLS];
  }
  if (confined) return ["--permission-mode", "bypassPermissions", "--tools", DRIVER_TOOLS];

  const rules = allow.flatMap(simpleCommands).flatMap(rulesFor);
  const allowed = rules.length > 0 ? ["--allowedTools", ...rules] : [];
  return ["--permission-mode", "acceptEdits", "--tools", DRIVER_TOOLS, ...allowed];
}

function rulesFor(command: string): string[] {
  // A bracket could end the rule early and turn the rest into further rules. A wildcard stands in for it.
  const pattern = command.replace(/[()]/g, "*");
  return [`Bash(${pattern})`, `Bash(${pattern} *)`];
}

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
