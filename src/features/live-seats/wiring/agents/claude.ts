import { join } from "node:path";
import { writeWhole } from "../../../../store/write.ts";
import { type Hooks, hookAdditions, hookGroup, wakeGroup } from "../hooks.ts";
import { skillIn } from "../skill.ts";
import {
  type AgentWiring,
  type HookScope,
  SERVER,
  seatVariables,
  serverCommand,
  serverIn,
  WIRED,
} from "../wiring.ts";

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

export const claudeWiring: AgentWiring = {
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
