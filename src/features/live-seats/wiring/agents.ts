import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeWhole } from "../../../store/write.ts";
import { openCodePlugin } from "./opencode-plugin.ts";
import {
  type AgentWiring,
  type HookScope,
  type Hooks,
  hookAdditions,
  hookGroup,
  SERVER,
  seatVariables,
  serverCommand,
  serverIn,
  skillIn,
  WIRED,
  type WiredSession,
  type Wiring,
  wakeGroup,
} from "./wiring.ts";

function claudeHooks(selfCommand: string[], scope: HookScope): Hooks {
  const mail = hookGroup("mail", selfCommand, scope);
  const wake = wakeGroup(selfCommand, scope);
  return {
    SessionStart: [hookGroup("brief", selfCommand, scope), wake],
    UserPromptSubmit: [mail],
    PostToolUse: [mail],
    Stop: [mail, wake],
  };
}

const claudeWiring: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
    const file = join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
    const value = { type: "stdio", ...serverCommand(selfCommand) };
    return [
      serverIn(file, "mcpServers", value),
      ...hookAdditions(join(folder, "settings.json"), claudeHooks(selfCommand, "installed")),
      skillIn(folder),
    ];
  },

  session(session) {
    const { selfCommand, scratch } = session;
    const server = { ...serverCommand(selfCommand), env: seatVariables(session) };
    const servers = join(scratch, "claude-mcp.json");
    const settings = join(scratch, "claude-settings.json");
    writeWhole(servers, JSON.stringify({ mcpServers: { [SERVER]: server } }));
    writeWhole(settings, JSON.stringify({ hooks: claudeHooks(selfCommand, "session") }));

    // --mcp-config takes every word up to the next flag, so it must not come last.
    // Claude Code limits how often hooks may wake it, so a notice in its pane stays as the fallback.
    return { args: ["--mcp-config", servers, "--settings", settings], env: { [WIRED]: "1" }, wake: "host" };
  },
};

/** Codex gives a server only a few variables, and those that it names. */
function codexServer(selfCommand: string[]): object {
  const seat = ["ATDD_WORKFLOW_ROOT", "ATDD_WORKFLOW_SEAT", "ATDD_WORKFLOW_REVIEW_ID"];
  const env_vars = [...seat, "DESKMOOT_JOB", "XDG_DATA_HOME"];
  return { ...serverCommand(selfCommand), env_vars };
}

const codexWiring: AgentWiring = {
  afterwards: "Codex runs a new hook only once you trust it: start codex, and review them with /hooks.",

  additions({ selfCommand, env, home }) {
    const folder = env.CODEX_HOME || join(home, ".codex");
    const mail = [hookGroup("mail", selfCommand, "installed")];
    const SessionStart = [hookGroup("brief", selfCommand, "installed")];
    const hooks = { SessionStart, UserPromptSubmit: mail, PostToolUse: mail, Stop: mail };
    return [
      serverIn(join(folder, "config.toml"), "mcp_servers", codexServer(selfCommand)),
      ...hookAdditions(join(folder, "hooks.json"), hooks),
      skillIn(folder),
    ];
  },

  // No hooks: only the user can trust one, so the installed ones serve. JSON strings and lists are TOML too.
  session({ selfCommand }) {
    // Codex begins its first turn without a server that is slow to start, unless that one is required.
    const settings = Object.entries({ ...codexServer(selfCommand), required: true, startup_timeout_sec: 60 });
    const args = settings.flatMap(([key, value]) => [
      "-c",
      `mcp_servers.${SERVER}.${key}=${JSON.stringify(value)}`,
    ]);
    return { args, env: {}, wake: "host", lacks: "briefing or mail hooks" };
  },
};

function geminiHooks(selfCommand: string[]): Hooks {
  const mail = [hookGroup("mail", selfCommand, "installed")];
  const SessionStart = [hookGroup("brief", selfCommand, "installed")];
  return { SessionStart, BeforeAgent: mail, AfterTool: mail, AfterAgent: mail };
}

const geminiWiring: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = join(env.GEMINI_CLI_HOME || home, ".gemini");
    const file = join(folder, "settings.json");
    return [
      serverIn(file, "mcpServers", serverCommand(selfCommand)),
      ...hookAdditions(file, geminiHooks(selfCommand)),
      skillIn(folder),
    ];
  },

  // Gemini CLI takes extra settings only from a file that root owns, so what `setup` installed must serve.
  session: () => ({ args: [], env: {}, wake: "host", lacks: "MCP tools, briefing or mail hooks" }),
};

function openCodeServer(selfCommand: string[]): object {
  return { type: "local", command: [...selfCommand, "mcp"] };
}

const openCodeWiring: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
    const [plain, commented] = [join(folder, "opencode.json"), join(folder, "opencode.jsonc")];
    const file = existsSync(commented) && !existsSync(plain) ? commented : plain;
    const text = openCodePlugin(selfCommand, "installed");
    return [
      serverIn(file, "mcp", openCodeServer(selfCommand)),
      {
        kind: "file",
        file: join(folder, "plugins", "deskmoot.js"),
        what: "the plugin for briefing and mail",
        text,
      },
      skillIn(folder),
    ];
  },

  // OpenCode merges both variables into its settings. The user's own may hold a key, so it is never copied.
  session({ selfCommand, scratch, env }): Wiring {
    if (env.OPENCODE_CONFIG && env.OPENCODE_CONFIG_CONTENT) {
      return { args: [], env: {}, wake: "host", lacks: "MCP tools, briefing or mail hooks" };
    }

    const module = join(scratch, "deskmoot-session.js");
    writeWhole(module, openCodePlugin(selfCommand, "session"));
    const config = JSON.stringify({
      mcp: { [SERVER]: openCodeServer(selfCommand) },
      plugin: [pathToFileURL(module).href],
    });
    if (env.OPENCODE_CONFIG) return wiredBy({ OPENCODE_CONFIG_CONTENT: config });

    const file = join(scratch, "opencode-session.json");
    writeWhole(file, config);
    return wiredBy({ OPENCODE_CONFIG: file });
  },
};

function wiredBy(env: Wiring["env"]): Wiring {
  return { args: [], env: { ...env, [WIRED]: "1" }, wake: "host" };
}

function piServer(selfCommand: string[]): object {
  return { ...serverCommand(selfCommand), exposure: "direct" };
}

/** The bundled extension does the work of hooks. Pi loads a path once, however often it is named. */
const piWiring: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => home) || join(home, ".pi", "agent");
    const bundled = extensionPath();
    return [
      serverIn(join(folder, "mcp.json"), "mcpServers", piServer(selfCommand)),
      {
        kind: "item",
        file: join(folder, "settings.json"),
        what: "the extension for briefing and mail",
        path: ["extensions"],
        value: bundled,
        isOurs: (item) => item === bundled || String(item).endsWith(`/deskmoot/dist/${basename(bundled)}`),
      },
      skillIn(folder),
    ];
  },

  session({ selfCommand, scratch }) {
    // A server of the same name in mcp.json wins over this one. Pi has had MCP only since 0.99.
    const file = join(scratch, "deskmoot-mcp.js");
    const config = JSON.stringify(piServer(selfCommand));
    writeWhole(file, `export default (pi) => void pi.registerMcpServer?.("${SERVER}", ${config});\n`);
    return { args: ["--extension", extensionPath(), "--extension", file], env: {}, wake: "native" };
  },
};

/** The build puts the extension beside the program's own files. */
export function extensionPath(): string {
  return join(import.meta.dirname, "pi-extension.mjs");
}

export const AGENTS = {
  claude: claudeWiring,
  codex: codexWiring,
  gemini: geminiWiring,
  opencode: openCodeWiring,
  pi: piWiring,
};

export type AgentName = keyof typeof AGENTS;

export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];

/** The MCP server and hooks for one interactive session. It writes only in `session.scratch`. */
export function wiringFor(runtime: string, session: WiredSession): Wiring {
  const name = AGENT_NAMES.find((each) => each === runtime);
  if (!name) return { args: [], env: seatVariables(session), wake: "host" };

  const { lacks, env, ...wiring } = AGENTS[name].session(session);
  const stillLacks = lacks && !isSetUp(AGENTS[name], session) ? lacks : undefined;
  return { ...wiring, env: { ...seatVariables(session), ...env }, lacks: stillLacks };
}

function isSetUp({ additions }: AgentWiring, { selfCommand, env }: WiredSession): boolean {
  return additions({ selfCommand, env, home: env.HOME || homedir() }).every(({ file }) => existsSync(file));
}
