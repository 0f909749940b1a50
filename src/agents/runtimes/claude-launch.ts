import type { Launch, LaunchRequest } from "../adapter.ts";
import { simpleCommands } from "../simple-commands.ts";

export function launchClaude(request: LaunchRequest): Launch {
  const { executable, args, model, session } = request;
  const argv = [executable, ...args, "--print", "--output-format", "stream-json", "--verbose"];
  // Headless, the folder's own hooks and MCP servers would run without anyone being asked.
  argv.push("--setting-sources", "user", "--strict-mcp-config", ...permissions(request));
  if (model) argv.push("--model", model);
  if (session) argv.push("--resume", session);
  return { argv, env: {} };
}

function permissions({ mode, allow }: LaunchRequest): string[] {
  if (mode === "full") return ["--permission-mode", "bypassPermissions"];
  if (mode === "read") return ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"];

  const rules = allow.flatMap(simpleCommands).map((command) => `Bash(${command}:*)`);
  return ["--permission-mode", "acceptEdits", ...(rules.length > 0 ? ["--allowedTools", ...rules] : [])];
}
