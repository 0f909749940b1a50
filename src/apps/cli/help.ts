import wrapAnsi from "wrap-ansi";
import type { View } from "../../base/view.ts";
import { type Field, flagName, type InputFields } from "../../commands/call/fields.ts";
import type { Entry } from "../../commands/table.ts";
import { entriesUnder, flagsOf, GLOBAL_FIELDS, labelOf, nextWords, typedCommand } from "./arguments.ts";

/** A term and what it means. */
export type Row = [term: string, meaning: string];

const PLACEHOLDERS: Record<Field["kind"], string> = {
  flag: "",
  flagOrNumber: "[N]",
  text: "TEXT",
  list: "TEXT",
  integer: "N",
  dollars: "USD",
  choice: "CHOICE",
  duration: "TIME",
  longText: "TEXT",
  actor: "ADDRESS",
  task: "PROJECT/TASK",
};

/** What follows the command's name in its usage line. */
export function synopsis(fields: InputFields): string[] {
  const flags = [...flagsOf(fields)];
  return [
    ...positionalsOf(fields).map(([name, declared]) => {
      const term = positionalTerm(name, declared);
      return declared.required ? term : `[${term}]`;
    }),
    ...flags.filter(([, declared]) => declared.required).map(([name, declared]) => flagTerm(name, declared)),
    flags.some(([, declared]) => !declared.required) ? "[options]" : "",
  ];
}

export function argumentRows(fields: InputFields): Row[] {
  return positionalsOf(fields).map(([name, declared]) => [positionalTerm(name, declared), meaning(declared)]);
}

export function optionRows(fields: InputFields): Row[] {
  return [...flagsOf(fields)].map(([name, declared]) => [
    (declared.short ? `-${declared.short}, ` : "") + flagTerm(name, declared),
    meaning(declared),
  ]);
}

function positionalsOf(fields: InputFields): [string, Field][] {
  return Object.entries(fields)
    .filter(([, declared]) => declared.positional)
    .map(([key, declared]) => [flagName(key), declared]);
}

function positionalTerm(name: string, declared: Field): string {
  return labelOf(name, declared) + (declared.kind === "list" ? "..." : "");
}

function flagTerm(name: string, declared: Field): string {
  return `--${name} ${declared.placeholder ?? PLACEHOLDERS[declared.kind]}`.trim();
}

function meaning(declared: Field): string {
  const byDefault = declared.default === undefined ? "" : `default ${declared.default}`;
  const remarks = [remarkOn(declared), byDefault].filter(Boolean).join("; ");
  return remarks ? `${declared.help} (${remarks})` : declared.help;
}

function remarkOn(declared: Field): string {
  switch (declared.kind) {
    case "list":
      if (declared.positional) return "";
      return declared.commas ? "repeatable, or a,b" : "repeatable";
    case "integer":
      return declared.max === undefined ? "" : `${declared.min} to ${declared.max}`;
    case "choice":
      return declared.choices.join(", ");
    case "longText":
      return "- reads stdin";
    case "actor":
      return "default ATDD_WORKFLOW_SEAT";
    default:
      return "";
  }
}

const INDENT = "  ";
const PAGE_WIDTH = 80;
const GROUP_EXAMPLES = 3;
const GLOBAL_OPTIONS = "Every command takes --root DIR, --json and --help.";

type Section = [heading: string, body: string];

/** The help of a command or a group or, for an empty name, of the whole program. */
export async function helpFor(table: Entry[], name: string, view: View): Promise<string> {
  const entry = table.find((candidate) => candidate.name === name);
  const members = entriesUnder(table, name);

  let sections: Section[];
  if (name === "") sections = topHelp(table);
  else if (entry) sections = await commandHelp(entry, members);
  else sections = await groupHelp(name, members);

  return sections
    .filter(([, body]) => body !== "")
    .map(([heading, body]) => (heading ? `${view.bold(heading)}\n${body.replace(/^/gm, INDENT)}` : body))
    .join("\n\n");
}

function topHelp(table: Entry[]): Section[] {
  const leading = table.filter((entry) => entry.leads);
  const others = table.filter((entry) => !entry.leads);
  return [
    ["", "Deskmoot puts coding agents to work, and lands only what passed."],
    ["Usage: deskmoot <command> [options]", commandList(leading)],
    ["More, each with its own --help", wrap(nextWords(others, "").sort().join(", "), INDENT.length)],
    ["", `${GLOBAL_OPTIONS} See also --version.`],
  ];
}

async function groupHelp(name: string, members: Entry[]): Promise<Section[]> {
  const shown = await Promise.all(members.slice(0, GROUP_EXAMPLES).map((member) => member.load()));
  return [
    ["Usage", typedCommand(name, "<command> [options]")],
    ["Commands", commandList(members)],
    ["Examples", shown.flatMap((module) => module.default.examples.slice(0, 1)).join("\n")],
    ["", GLOBAL_OPTIONS],
  ];
}

async function commandHelp(entry: Entry, members: Entry[]): Promise<Section[]> {
  const { input, details, examples } = (await entry.load()).default;
  return [
    ["", wrap(`${entry.summary}.`)],
    ["Usage", wrap(typedCommand(entry.name, ...synopsis(input)), INDENT.length)],
    ["", wrap(details ?? "")],
    ["Arguments", definitionList(argumentRows(input))],
    ["Options", definitionList(optionRows({ ...input, root: GLOBAL_FIELDS.root, json: GLOBAL_FIELDS.json }))],
    ["Commands", commandList(members)],
    ["Examples", examples.join("\n")],
  ];
}

function commandList(entries: Entry[]): string {
  return definitionList(entries.map(({ name, summary }) => [name, summary]));
}

function definitionList(rows: Row[]): string {
  const margin = Math.max(0, ...rows.map(([term]) => term.length)) + INDENT.length;
  const hang = (meaning: string): string =>
    wrap(meaning, INDENT.length + margin).replaceAll("\n", `\n${" ".repeat(margin)}`);
  return rows.map(([term, meaning]) => term.padEnd(margin) + hang(meaning)).join("\n");
}

function wrap(text: string, margin = 0): string {
  return wrapAnsi(text, PAGE_WIDTH - margin);
}
