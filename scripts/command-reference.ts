import { GLOBAL_FIELDS, typedCommand } from "../src/apps/cli/arguments.ts";
import { COMMANDS } from "../src/apps/cli/commands.ts";
import { argumentRows, optionRows, type Row, synopsis } from "../src/apps/cli/help.ts";
import type { Entry } from "../src/commands/table.ts";

export const REFERENCE_FILE = new URL("../docs/reference/commands.md", import.meta.url);

const INTRODUCTION = `# Commands

<!-- Written by \`npm run docs\` from src/commands/. Change the command, then run that. -->

\`deskmoot <command> --help\` shows the same in a terminal. [The command line](cli.md) has the rules that all
commands share.`;

/** The whole of docs/reference/commands.md. */
export async function commandReference(): Promise<string> {
  const index = COMMANDS.map(
    ({ name, summary }): Row => [`[\`${name}\`](#${name.replaceAll(" ", "-")})`, prose(summary)],
  );
  const blocks = [
    INTRODUCTION,
    table(["Command", "What it does"], index),
    "Every command takes these options:",
    fieldTable(optionRows(GLOBAL_FIELDS)),
    ...(await Promise.all(COMMANDS.map(section))).flat(),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

async function section({ name, summary, load }: Entry): Promise<string[]> {
  const { input, details, examples } = (await load()).default;
  return [
    `## ${name}`,
    prose(`${summary}. ${details ?? ""}`.trim()),
    fenced("text", [typedCommand(name, ...synopsis(input))]),
    fieldTable([...argumentRows(input), ...optionRows(input)]),
    fenced("sh", examples),
  ];
}

function fieldTable(rows: Row[]): string {
  const cells = rows.map(([term, meaning]): Row => [`\`${term}\``, prose(meaning)]);
  return table(["Input", "Meaning"], cells);
}

function table(head: Row, rows: Row[]): string {
  if (rows.length === 0) return "";
  const line = (row: string[]): string => `| ${row.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, ["---", "---"], ...rows].map(line).join("\n");
}

function fenced(language: string, lines: string[]): string {
  return [`\`\`\`${language}`, ...lines, "```"].join("\n");
}

/** Help is plain text, in which Markdown would take `<project>` for a tag. Code spans stay as they are. */
function prose(text: string): string {
  return text.replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}
