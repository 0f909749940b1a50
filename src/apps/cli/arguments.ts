import { UsageError } from "../../base/refusal.ts";
import type { Field, Fields } from "../../commands/call/fields.ts";
import { likeliest } from "../../commands/call/suggest.ts";
import { type Flag, flagName, flagsOf, GLOBAL_FIELDS, type Token } from "./tokens.ts";

/** The text typed for each flag and positional, by its kebab-case name. A bare flag holds one empty text. */
export type Typed = Map<string, string[]>;

/** Deals the tokens out to the fields, and gives back the words that no field takes. */
export function assignTokens(tokens: Token[], fields: Fields): { typed: Typed; surplus: string[] } {
  const flags = flagsOf({ ...fields, ...GLOBAL_FIELDS });
  const typed: Typed = new Map();
  const words: string[] = [];

  for (const token of tokens) {
    if (token.kind === "word") words.push(token.text);
    else addFlag(typed, token, flags);
  }

  for (const [key, declared] of Object.entries(fields)) {
    if (declared.positional && words.length > 0) typed.set(flagName(key), takeWords(words, declared));
  }
  return { typed, surplus: words };
}

function addFlag(typed: Typed, flag: Flag, flags: Map<string, Field>): void {
  const declared = flags.get(flag.name);
  if (!declared) throw unknownFlag(flag, flags);

  const takesValue = declared.kind !== "flag";
  if (takesValue && flag.value === undefined) {
    throw new UsageError(`${flag.typed} needs a value.`, {
      hint: `Write --${flag.name} VALUE, or --${flag.name}=VALUE if the value looks like an option.`,
    });
  }
  if (!takesValue && flag.value !== undefined) throw new UsageError(`${flag.typed} takes no value.`);

  const values = typed.get(flag.name) ?? [];
  if (values.length > 0 && declared.kind !== "list") {
    throw new UsageError(`--${flag.name} was given twice.`, { hint: "Give it once." });
  }
  values.push(flag.value ?? "");
  typed.set(flag.name, values);
}

function unknownFlag(flag: Flag, flags: Map<string, Field>): UsageError {
  const names = [...flags.keys()];
  const meant =
    names.find((name) => flags.get(name)?.suggestFor === flag.name) ??
    likeliest(flag.name.replace(/^-/, ""), names);
  return new UsageError(`There is no option ${flag.typed} here.`, {
    hint: meant && `Did you mean --${meant}?`,
  });
}

function takeWords(words: string[], declared: Field): string[] {
  if (declared.kind === "list") return words.splice(0);
  if (declared.kind === "task" && !words[0]?.includes("/")) return [words.splice(0, 2).join("/")];
  return words.splice(0, 1);
}
