import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../../base/refusal.ts";
import type { LaunchRequest } from "../../adapter.ts";
import { simpleCommands } from "../../simple-commands.ts";

/**
 * With this tool, Gemini CLI searches the folder for every `@word` of the prompt, such as a diff's
 * `@param`. If a file's name holds the word, it attaches that file and respaces the whole prompt.
 */
export const WITHHELD_TOOL = "glob";

const READING_TOOLS = ["read_file", "list_directory", "grep_search", "update_topic", "write_todos"];
const EDITING_TOOLS = ["write_file", "replace"];
const ALLOWED = { decision: "allow", priority: 999 };
const DENIED = { decision: "deny", priority: 998 };

/** Writes the rules for the request's mode, and gives the file's path. */
export function writePolicy(request: LaunchRequest): string {
  const path = join(request.scratch, "gemini-policy.toml");
  if (path.includes(",")) {
    throw new Refusal("bad-path", `Gemini CLI cannot read its policy from a path with a comma: ${path}`, {
      hint: "Move the Desk to a folder with no comma in its path.",
    });
  }
  writeFileSync(path, rulesFor(request).map(ruleTable).join("\n"));
  return path;
}

function rulesFor({ mode, allow }: LaunchRequest): object[] {
  if (mode === "full") return [{ toolName: WITHHELD_TOOL, ...DENIED }];

  const editing = mode === "edit";
  // The whole command must match a rule, and then so must each command within it.
  const commands = editing ? [...new Set([...allow, ...allow.flatMap(simpleCommands)])] : [];
  const redirects = (command: string) => allow.some((line) => line.includes(command) && /[<>]/.test(line));
  return [
    { toolName: "*", ...DENIED, denyMessage: `The commands allowed here: ${commands.join("; ") || "none"}.` },
    { toolName: editing ? [...READING_TOOLS, ...EDITING_TOOLS] : READING_TOOLS, ...ALLOWED },
    ...commands.map(joiningStreams),
    ...commands.map((command) => shellRule({ commandPrefix: command, allowRedirection: redirects(command) })),
  ];
}

/** Models like to end a command with `2>&1`, which writes no file but counts as a redirection. */
function joiningStreams(command: string): object {
  // The pattern is matched against the command as a JSON string.
  const literal = JSON.stringify(command)
    .slice(1, -1)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return shellRule({ commandRegex: `${literal} [^<>"]*2>&1"`, allowRedirection: true });
}

function shellRule(match: object): object {
  return { toolName: "run_shell_command", ...match, ...ALLOWED };
}

/** TOML reads these strings, lists, numbers and booleans just as JSON writes them. */
function ruleTable(rule: object): string {
  const fields = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `[[rule]]\n${fields.join("")}`;
}
