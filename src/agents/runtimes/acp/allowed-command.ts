import { simpleCommands } from "../../simple-commands.ts";

/** Text in which a shell finds no command, variable, comment or file to write. */
const PLAIN = /'[^']*'|"[^"\\$`]*"| 2>&1(?![^\s;&|])|[\p{L}\p{N} \t_@%+=:,./*?~^-]/u;
const TOKEN = new RegExp(String.raw`(&&|\|\||[;|\n])|${PLAIN.source}|([^])`, "gu");

/** Whether a shell line runs nothing but allowed commands, each with any further plain arguments. */
export function isAllowedCommand(line: string, allow: string[]): boolean {
  if (allow.includes(line.trim())) return true;

  const starts = allow.flatMap(simpleCommands);
  const isAllowed = (command: string) => starts.some((start) => `${command} `.startsWith(`${start} `));
  const commands = plainCommands(line);
  return commands.length > 0 && commands.every(isAllowed);
}

/** The commands that a line joins, or none if it uses any other syntax of the shell. */
function plainCommands(line: string): string[] {
  const commands: string[] = [];
  let start = 0;
  for (const { 1: joint, 2: other, index } of `${line}\n`.matchAll(TOKEN)) {
    if (other) return [];
    if (!joint) continue;
    commands.push(line.slice(start, index).trim());
    start = index + joint.length;
  }
  return commands.filter(Boolean);
}
