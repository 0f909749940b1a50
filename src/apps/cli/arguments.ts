import { parseArgs } from "node:util";
import { type Field, field, flagName, type InputFields } from "../../commands/call/fields.ts";
import type { Entry } from "../../commands/table.ts";

export const GLOBAL_FIELDS = {
  root: field.text(
    "The Desk, a folder of Deskmoot's records; by default ATDD_WORKFLOW_ROOT, else the nearest Desk above you, else your own",
    {
      placeholder: "DIR",
    },
  ),
  json: field.flag("Print the result, or the error, as JSON"),
  help: field.flag("Show help", { short: "h" }),
  version: field.flag("Show the version"),
};

/** `index` is the token's place in argv. A `literal` word came after `--`. */
export type Token = Word | Flag;
type Word = { kind: "word"; index: number; text: string; literal: boolean };
export type Flag = { kind: "flag"; index: number; name: string; typed: string; value: string | undefined };

const COULD_BE_FLAG = /^(--|--[a-z][\w-]*(=.*)?|-[a-z])$/is;
const LONG_FLAG_WITH_ONE_DASH = /^-[a-z][\w-]+$/i;

/** How messages and help name a field. */
export function labelOf(name: string, declared: Field): string {
  return declared.positional ? `<${name}>` : `--${name}`;
}

/** The flags that `fields` accept, by name. Long text brings a second one, for its file. */
export function flagsOf(fields: InputFields): Map<string, Field> {
  const flags = new Map<string, Field>();
  for (const [key, declared] of Object.entries(fields)) {
    const name = flagName(key);
    if (!declared.positional) flags.set(name, declared);
    if (declared.kind === "longText") {
      const help = `Read ${labelOf(name, declared)} from a file, or from stdin if FILE is -`;
      flags.set(`${name}-file`, field.text(help, { placeholder: "FILE" }));
    }
  }
  return flags;
}

/** Splits argv into words and flags. Unknown flags are kept, for the caller to name. */
export function tokenize(argv: string[], fields: InputFields): Token[] {
  const flags = flagsOf({ ...fields, ...GLOBAL_FIELDS });
  const options = Object.fromEntries(
    [...flags].map(([name, { kind, short }]) => [
      name,
      { type: kind === "flag" ? ("boolean" as const) : ("string" as const), ...(short && { short }) },
    ]),
  );
  const lacksNumber = (word: string, index: number): boolean =>
    flags.get(word.slice(2))?.kind === "flagOrNumber" && !/^#?\d+$/.test(argv[index + 1] ?? "");
  // parseArgs would take "- fix this" for a run of short flags, so it sees only what could be a flag.
  const args = argv
    .map((word) => (COULD_BE_FLAG.test(word) ? word : "word"))
    .map((word, index) => (lacksNumber(word, index) ? `${word}=` : word));
  const isKnownFlag = (word = ""): boolean => word.startsWith("--") && Object.hasOwn(options, word.slice(2));

  const tokens: Token[] = [];
  let literal = false;
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    const { index } = token;
    const text = argv[index] ?? "";

    if (token.kind === "option-terminator") {
      literal = true;
    } else if (token.kind === "option") {
      // In `--check --merge` the value was forgotten. `--check=--merge` says that it was not.
      const next = isKnownFlag(argv[index + 1]) ? undefined : argv[index + 1];
      const value = token.inlineValue === false ? next : token.value;
      tokens.push({ kind: "flag", index, name: token.name, typed: token.rawName, value });
    } else if (!literal && LONG_FLAG_WITH_ONE_DASH.test(text)) {
      tokens.push({ kind: "flag", index, name: text, typed: text, value: undefined });
    } else {
      tokens.push({ kind: "word", index, text, literal });
    }
  }
  return tokens;
}

export function hasFlag(tokens: Token[], name: string): boolean {
  return tokens.some((token) => token.kind === "flag" && token.name === name);
}

export function isGlobal(flag: Flag): boolean {
  return Object.hasOwn(GLOBAL_FIELDS, flag.name);
}

export interface CommandRoute {
  /** The longest run of leading words that names a command or a group. Empty at the top. */
  name: string;
  /** Absent where the name is only a group's. */
  entry: Entry | undefined;
  /** The argv without that name. The word in `help task` or `task help` has become `--help`. */
  argv: string[];
}

export function findRoute(table: Entry[], argv: string[]): CommandRoute {
  const words = leadingWords(argv);

  let name = "";
  let helpWord: Word | undefined;
  const used = new Set<number>();
  for (const word of words) {
    // After a command's whole name, the word may be its input, as in `memory search help`.
    if (word.text === "help" && !helpWord && !table.some((entry) => entry.name === name)) {
      helpWord = word;
      continue;
    }
    if (!nextWords(table, name).includes(word.text)) break;
    name = `${name} ${word.text}`.trim();
    used.add(word.index);
  }

  return {
    name,
    entry: table.find((entry) => entry.name === name),
    argv: argv
      .map((word, index) => (index === helpWord?.index ? "--help" : word))
      .filter((_, index) => !used.has(index)),
  };
}

/** Only the global flags may come before or within a command's name. */
function leadingWords(argv: string[]): Word[] {
  const words: Word[] = [];
  for (const token of tokenize(argv, {})) {
    if (token.kind === "word" && !token.literal) words.push(token);
    else if (token.kind === "word" || !isGlobal(token)) break;
  }
  return words;
}

export function entriesUnder(table: Entry[], group: string): Entry[] {
  return group === "" ? table : table.filter((entry) => entry.name.startsWith(`${group} `));
}

/** The words that can follow `group` in a command's name. */
export function nextWords(table: Entry[], group: string): string[] {
  const depth = group === "" ? 0 : group.split(" ").length;
  return [...new Set(entriesUnder(table, group).flatMap((entry) => entry.name.split(" ")[depth] ?? []))];
}

export function typedCommand(...words: string[]): string {
  return ["deskmoot", ...words].filter(Boolean).join(" ");
}
