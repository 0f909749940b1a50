import { join } from "node:path";
import { type Hooks, hookAdditions, hookGroup } from "../hooks.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, serverCommand, serverIn } from "../wiring.ts";

function geminiHooks(selfCommand: string[]): Hooks {
  const mail = [hookGroup("mail", selfCommand, "installed")];
  const SessionStart = [hookGroup("brief", selfCommand, "installed")];
  return { SessionStart, BeforeAgent: mail, AfterTool: mail, AfterAgent: mail };
}

export const geminiWiring: AgentWiring = {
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
