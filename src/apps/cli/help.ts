import wrapAnsi from "wrap-ansi";
import type { View } from "../../base/view.ts";
import { type Field, flagName, type InputFields, namesTask } from "../../commands/call/fields.ts";
import {
  type CommandGroup,
  everydayGroups,
  furtherGroups,
  isEveryday,
  isForTeams,
} from "../../commands/groups.ts";
import type { Entry } from "../../commands/table.ts";
import { entriesUnder, flagsOf, GLOBAL_FIELDS, labelOf, typedCommand } from "./arguments.ts";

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
  task: "TASK",
};

/** What follows the command's name in its usage line. */
export function synopsis(fields: InputFields): string[] {
  const flags = [...flagsOf(fields)];
  return [
    ...positionalsOf(fields).map(([name, declared]) => {
      const term = positionalTerm(name, declared);
      return declared.required && !namesTask(declared) ? term : `[${term}]`;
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
  const isSeveral = declared.kind === "list" || (declared.kind === "task" && declared.several);
  return labelOf(name, declared) + (isSeveral ? "..." : "");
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
    case "task":
      return declared.positional
        ? ""
        : "project/id or the start of an id; . means this worktree's task, or the only task";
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

/** The help of a command or a group or, for an empty name, of the whole program. `all` leaves nothing out. */
export async function helpFor(table: Entry[], name: string, view: View, all = false): Promise<string> {
  const entry = table.find((candidate) => candidate.name === name);
  const members = entriesUnder(table, name);

  let sections: Section[];
  if (name === "") sections = topHelp(table, view, all);
  else if (entry) sections = await commandHelp(entry, members, all);
  else sections = await groupHelp(name, members);

  return sections
    .filter(([, body]) => body !== "")
    .map(([heading, body]) => (heading ? `${view.bold(heading)}\n${body.replace(/^/gm, INDENT)}` : body))
    .join("\n\n");
}

function topHelp(table: Entry[], view: View, all: boolean): Section[] {
  const usage = `${view.bold("Usage:")} deskmoot <command> [options]`;
  const more = "For workflows, teams of agents and every other command: deskmoot --help --all\n";
  return [
    ["", `Deskmoot puts coding agents to work, and lands only what passed.\n${usage}`],
    ["", everydayList(everydayGroups(table), view)],
    ...(all ? furtherGroups(table).map(groupSection) : []),
    ["", `${all ? "" : more}${GLOBAL_OPTIONS} See also --version.`],
  ];
}

/** The headings stand beside their commands, so that the list fits one screen. */
function everydayList(groups: CommandGroup[], view: View): string {
  const rows = groups.flatMap(({ heading, entries }) =>
    entries.map(({ name, summary }, index) => [index === 0 ? view.bold(heading) : "", name, summary]),
  );
  return view.columns(rows);
}

function groupSection({ heading, entries }: CommandGroup): Section {
  return [heading, commandList(entries)];
}

async function groupHelp(name: string, members: Entry[]): Promise<Section[]> {
  const everyday = {
    heading: "Every day",
    entries: everydayGroups(members).flatMap(({ entries }) => entries),
  };
  const groups = [everyday, ...furtherGroups(members)].filter(({ entries }) => entries.length > 0);
  const sorted = groups.length > 1 ? groups : [{ heading: "Commands", entries: members }];

  const first = sorted.flatMap(({ entries }) => entries).slice(0, GROUP_EXAMPLES);
  const shown = await Promise.all(first.map((member) => member.load()));
  return [
    ["Usage", typedCommand(name, "<command> [options]")],
    ...sorted.map(groupSection),
    ["Examples", shown.flatMap((module) => module.default.examples.slice(0, 1)).join("\n")],
    ["", GLOBAL_OPTIONS],
  ];
}

/** An everyday command keeps what only a team of agents needs for `--all`. */
async function commandHelp(entry: Entry, members: Entry[], all: boolean): Promise<Section[]> {
  const { input, details, examples } = (await entry.load()).default;
  const isWhole = all || !isEveryday(entry.name);
  const fields = Object.entries(input).filter(([, declared]) => isWhole || !takesAddress(declared));
  const commands = members.filter(({ name }) => isWhole || !isForTeams(name));
  const hasMore = fields.length < Object.keys(input).length || commands.length < members.length;

  const { root, json } = GLOBAL_FIELDS;
  return [
    ["", wrap(`${entry.summary}.`)],
    ["Usage", wrap(typedCommand(entry.name, ...synopsis(input)), INDENT.length)],
    ["", wrap(details ?? "")],
    ["Arguments", definitionList(argumentRows(input))],
    ["Options", definitionList(optionRows({ ...Object.fromEntries(fields), root, json }))],
    ["Commands", commandList(commands)],
    ["Examples", examples.join("\n")],
    ["", hasMore ? `For teams of agents there is more: ${typedCommand(entry.name, "--help --all")}` : ""],
  ];
}

function takesAddress({ kind, placeholder }: Field): boolean {
  return kind === "actor" || placeholder === "ADDRESS";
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
