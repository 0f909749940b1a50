import { flagName } from "../../commands/call/fields.ts";
import { parseArgs } from "node:util";
import { type Field, type InputFields, field } from "../../commands/call/fields.ts";

export const GLOBAL_FIELDS = {
  root: field.text("The Desk (default ATDD_WORKFLOW_ROOT, the nearest one, or your own)", {
    placeholder: "DIR",
  }),
  json: field.flag("Print the result, or the error, as JSON"),
  help: field.flag("Show help", { short: "h" }),
  version: field.flag("Show the version"),
};

/** `index` is the token's place in argv. A `literal` word came after `--`. */
export type Token = Word | Flag;
export type Word = { kind: "word"; index: number; text: string; literal: boolean };
export type Flag = { kind: "flag"; index: number; name: string; typed: string; value: string | undefined };

const COULD_BE_FLAG = /^(--|--[a-z][\w-]*(=.*)?|-[a-z])$/is;
const LONG_FLAG_WITH_ONE_DASH = /^-[a-z][\w-]+$/i;


/** How messages and help name a field. */
export function labelOf(name: string, declared: Field): string {
  if (!declared.positional) return `--${name}`;
  return declared.kind === "task" ? "<project> <task>" : `<${name}>`;
}

/** The flags that `fields` accept, by name. Long text brings a second one, for its file. */
export function flagsOf(fields: InputFields): Map<string, Field> {
  const flags = new Map<string, Field>();
  for (const [key, declared] of Object.entries(fields)) {
    const name = flagName(key);
    if (!declared.positional) flags.set(name, declared);
    if (declared.kind === "longText") {
      const help = `Read the ${name} from a file, or from stdin if FILE is -`;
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
