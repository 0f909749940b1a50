import { join } from "node:path";
import { writeWhole } from "../../../store/write.ts";
import { type Hooks, hookAdditions, hookGroup } from "../hooks.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, type Scope, SERVER, serverCommand, WIRED } from "../wiring.ts";

function hooks(selfCommand: string[], scope: Scope): Hooks {
  const mail = [hookGroup("mail", selfCommand, scope)];
  const SessionStart = [hookGroup("brief", selfCommand, scope)];
  return { SessionStart, BeforeAgent: mail, AfterTool: mail, AfterAgent: mail };
}

export const gemini: AgentWiring = {
  additions({ selfCommand, env, home }) {
    const folder = join(env.GEMINI_CLI_HOME || home, ".gemini");
    const file = join(folder, "settings.json");
    return [
      {
        kind: "key",
        file,
        what: "the MCP server",
        path: ["mcpServers", SERVER],
        value: serverCommand(selfCommand),
      },
      ...hookAdditions(file, hooks(selfCommand, "installed")),
      skillIn(folder),
    ];
  },

  session({ selfCommand, scratch }) {
    const file = join(scratch, "gemini-defaults.json");
    const mcpServers = { [SERVER]: serverCommand(selfCommand) };
    writeWhole(file, JSON.stringify({ mcpServers, hooks: hooks(selfCommand, "session") }));
    return { args: [], env: { GEMINI_CLI_SYSTEM_DEFAULTS_PATH: file, [WIRED]: "1" }, wake: "host" };
  },
};
