import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { Refusal } from "../../store/refusal.ts";
import type { Launch, LaunchRequest } from "../adapter.ts";
import { simpleCommands } from "../simple-commands.ts";

// `plan` is no read-only mode: headless, the model may leave it for `yolo`.
const APPROVAL_MODES = { read: "default", edit: "auto_edit", full: "yolo" };
const READING_TOOLS = ["read_file", "list_directory", "glob", "grep_search", "update_topic", "write_todos"];
const EDITING_TOOLS = ["write_file", "replace"];

/** Variables that would send requests elsewhere, open more folders or run code. Keys are not among them. */
const STEERING_VARIABLES =
  /\b(?:GEMINI_(?!API_KEY\b)\w+|GOOGLE_\w+_BASE_URL|CODE_ASSIST_\w+|\w*SANDBOX\w*|BASH_ENV|NODE_OPTIONS)\b/g;

export function launchGemini(request: LaunchRequest): Launch {
  const { executable, args, mode, model, session } = request;
  const argv = [executable, ...args, "--output-format", "stream-json", "--skip-trust"];
  argv.push("--approval-mode", APPROVAL_MODES[mode]);
  if (mode !== "full") {
    const policy = writePolicy(request);
    // An admin policy outranks all of the user's, but is ignored on a machine that has its own.
    argv.push("--admin-policy", policy, "--policy", policy);
  }
  if (model) argv.push("--model", model);
  if (session) argv.push("--resume", session);

  // Settings load before --skip-trust takes effect. So the folder is untrusted just long enough
  // for its own settings, hooks and MCP servers to be left out.
  return { argv, env: { ...envFileVariables(request), GEMINI_CLI_TRUST_WORKSPACE: "false" } };
}

/**
 * Gemini CLI reads the user's `.env` too late when it starts untrusted, and the folder's in any case.
 * It never replaces a variable that is set, even to nothing.
 */
function envFileVariables({ cwd, env }: LaunchRequest): Record<string, string> {
  const home = env.GEMINI_CLI_HOME || env.HOME;
  const users = home ? parseEnv(textOf(join(home, ".gemini", ".env"))) : {};
  const folders = [join(cwd, ".gemini", ".env"), join(cwd, ".env")].map(textOf).join("\n");
  const blanked = (folders.match(STEERING_VARIABLES) ?? []).map((name) => [name, ""]);

  return Object.fromEntries([...blanked, ...Object.entries(users)].filter(([name]) => !(name in env)));
}

/** A `.env` may be absent, or be the folder of a Python environment. */
function textOf(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
}

function writePolicy({ mode, allow, scratch }: LaunchRequest): string {
  const path = join(scratch, "gemini-policy.toml");
  if (path.includes(",")) {
    throw new Refusal("bad_path", `Gemini CLI cannot read its policy from a path with a comma: ${path}`, {
      hint: "Move the Desk to a folder with no comma in its path.",
    });
  }

  const editing = mode === "edit";
  // The whole command must match a rule, and then so must each command within it.
  const commands = editing ? [...new Set([...allow, ...allow.flatMap(simpleCommands)])] : [];
  const denyMessage = `The commands allowed here: ${commands.join("; ") || "none"}.`;
  const allowed = { decision: "allow", priority: 999 };
  const rules = [
    { toolName: "*", decision: "deny", priority: 998, denyMessage },
    { toolName: editing ? [...READING_TOOLS, ...EDITING_TOOLS] : READING_TOOLS, ...allowed },
    ...commands.map((commandPrefix) => ({
      toolName: "run_shell_command",
      commandPrefix,
      allowRedirection: allow.some((command) => command.includes(commandPrefix) && /[<>]/.test(command)),
      ...allowed,
    })),
  ];
  writeFileSync(path, rules.map(ruleTable).join("\n"));
  return path;
}

/** TOML reads these strings, lists, numbers and booleans just as JSON writes them. */
function ruleTable(rule: object): string {
  const fields = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `[[rule]]\n${fields.join("")}`;
}
