import type { Field, Fields } from "../../commands/call/fields.ts";
import { flagName, flagsOf, labelOf } from "./tokens.ts";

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
export function synopsis(fields: Fields): string[] {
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

export function argumentRows(fields: Fields): Row[] {
  return positionalsOf(fields).map(([name, declared]) => [positionalTerm(name, declared), meaning(declared)]);
}

export function optionRows(fields: Fields): Row[] {
  return [...flagsOf(fields)].map(([name, declared]) => [
    (declared.short ? `-${declared.short}, ` : "") + flagTerm(name, declared),
    meaning(declared),
  ]);
}

function positionalsOf(fields: Fields): [string, Field][] {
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
