import { join } from "node:path";
import { hookAdditions, hookGroup } from "../hooks.ts";
import { skillIn } from "../skill.ts";
import { type AgentWiring, SERVER, serverCommand, serverIn } from "../wiring.ts";

/** Codex gives a server only a few variables, and those that it names. */
function codexServer(selfCommand: string[]): object {
  const seat = ["ATDD_WORKFLOW_ROOT", "ATDD_WORKFLOW_SEAT", "ATDD_WORKFLOW_REVIEW_ID"];
  const env_vars = [...seat, "DESKMOOT_JOB", "XDG_DATA_HOME"];
  return { ...serverCommand(selfCommand), env_vars };
}

export const codexWiring: AgentWiring = {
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
