import type { Candidate } from "../commands/call/context.ts";
import type { Field, Fields } from "../commands/call/fields.ts";
import type { Entry } from "../commands/table.ts";
import { findRoute, nextWords } from "./route.ts";
import { flagsOf, GLOBAL_FIELDS, isGlobal, type Token, tokenize } from "./tokens.ts";

const FLAG_WITH_VALUE = /^--([\w-]+)=/;

/** What the last of `words`, which may be empty, can become. */
export async function complete(table: Entry[], words: string[]): Promise<Candidate[]> {
  const begun = words.at(-1) ?? "";
  const candidates = await candidatesAfter(table, words.slice(0, -1), begun);
  return candidates.filter(({ word }) => word.startsWith(begun));
}

async function candidatesAfter(table: Entry[], before: string[], begun: string): Promise<Candidate[]> {
  const { name, entry, argv } = findRoute(table, before);
  if (argv.includes("--")) return [];

  const fields = (await entry?.load())?.default.input ?? {};
  const flags = flagsOf({ ...fields, ...GLOBAL_FIELDS });
  const tokens = tokenize(argv, fields);

  const [prefix, joinedFlag] = FLAG_WITH_VALUE.exec(begun) ?? [];
  if (joinedFlag) return choicesOf(flags.get(joinedFlag), prefix);
  if (begun.startsWith("-")) return unusedFlags(flags, tokens);

  const last = tokens.at(-1);
  const awaiting = last?.kind === "flag" && last.value === undefined ? flags.get(last.name) : undefined;
  if (awaiting && awaiting.kind !== "flag") return choicesOf(awaiting);

  const nameMayGoOn = tokens.every((token) => token.kind === "flag" && isGlobal(token));
  return [...(nameMayGoOn ? membersOf(table, name) : []), ...choicesOf(nextPositional(fields, tokens))];
}

function choicesOf(declared: Field | undefined, prefix = ""): Candidate[] {
  if (declared?.kind !== "choice") return [];
  return declared.choices.map((choice) => ({ word: prefix + choice, meaning: "" }));
}

function unusedFlags(flags: Map<string, Field>, tokens: Token[]): Candidate[] {
  const used = new Set(tokens.flatMap((token) => (token.kind === "flag" ? token.name : [])));
  return [...flags]
    .filter(([name, { kind }]) => kind === "list" || !used.has(name))
    .map(([name, { help }]) => ({ word: `--${name}`, meaning: help }));
}

function membersOf(table: Entry[], group: string): Candidate[] {
  return nextWords(table, group).map((word) => {
    const name = `${group} ${word}`.trim();
    const summary = table.find((entry) => entry.name === name)?.summary;
    return { word, meaning: summary ?? nextWords(table, name).join(", ") };
  });
}

function nextPositional(fields: Fields, tokens: Token[]): Field | undefined {
  const given = tokens.filter((token) => token.kind === "word").length;
  return Object.values(fields).filter((declared) => declared.positional)[given];
}
