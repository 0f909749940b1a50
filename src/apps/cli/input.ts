import { createReadStream } from "node:fs";
import { UsageError } from "../../base/refusal.ts";
import { type Field, flagName, type InputFields, namesTask, UNNAMED } from "../../commands/call/fields.ts";
import { convert, fallback, likeliest } from "../../commands/call/input.ts";
import { readText, STDIN } from "../../engine/given-text.ts";
import { type Flag, flagsOf, GLOBAL_FIELDS, labelOf, type Token } from "./arguments.ts";

/** Turns what was typed into the values that the command's fields promise. Tasks stay as typed, for `resolveTaskNames`. */
export async function readInput(
  fields: InputFields,
  typed: Typed,
  env: NodeJS.ProcessEnv,
): Promise<Record<string, unknown>> {
  const input: Record<string, unknown> = {};
  const sources: { key: string; source: string; maxBytes: number }[] = [];

  for (const [key, declared] of Object.entries(fields)) {
    const name = flagName(key);
    const source = declared.kind === "longText" ? sourceOf(name, declared, typed) : undefined;

    if (declared.kind === "longText" && source !== undefined) {
      sources.push({ key, source, maxBytes: declared.maxBytes });
    } else if (namesTask(declared)) {
      const texts = typed.get(name) ?? (declared.required ? [UNNAMED] : []);
      input[key] = declared.kind === "task" && declared.several ? texts : texts[0];
    } else {
      const texts = typed.get(name) ?? fallback(declared, env);
      if (declared.required && texts.length === 0) throw missing(name, declared);
      input[key] = convert(texts, declared, labelOf(name, declared));
    }
  }

  // Read last, so that wrong usage is reported without a wait for stdin.
  if (sources.filter(({ source }) => source === STDIN).length > 1) {
    throw new UsageError("Only one text can come from stdin.", { hint: "Put the other in a file." });
  }
  for (const { key, source, maxBytes } of sources) {
    input[key] = await readText(
      source === STDIN ? process.stdin : createReadStream(source),
      source,
      maxBytes,
    );
  }
  return input;
}

/** The files that the long texts come from. */
export function textFilesOf(fields: InputFields, typed: Typed): string[] {
  const longTexts = Object.keys(fields).filter((key) => fields[key]?.kind === "longText");
  return longTexts
    .flatMap((key) => typed.get(`${flagName(key)}-file`) ?? [])
    .filter((file) => file !== STDIN);
}

/** The file, or stdin, that holds a long text which is not on the line itself. */
function sourceOf(name: string, declared: Field, typed: Typed): string | undefined {
  const [inline] = typed.get(name) ?? [];
  const [file] = typed.get(`${name}-file`) ?? [];
  if (inline !== undefined && file !== undefined) {
    throw new UsageError(`Give ${labelOf(name, declared)} or --${name}-file, not both.`);
  }
  return inline === STDIN ? STDIN : file;
}

function missing(name: string, declared: Field): UsageError {
  return new UsageError(`Missing ${labelOf(name, declared)}.`, {
    hint:
      declared.kind === "actor"
        ? `Say which seat acts: pass --${name} <address>, or set ATDD_WORKFLOW_SEAT. For the addresses, see deskmoot address-book.`
        : undefined,
  });
}

/** The text typed for each flag and positional, by its kebab-case name. A bare flag holds one empty text. */
type Typed = Map<string, string[]>;

/** Deals the tokens out to the fields, and gives back the words that no field takes. */
export function assignTokens(
  tokens: Token[],
  fields: InputFields,
  isProject: (word: string, root: string | undefined) => boolean = () => true,
): { typed: Typed; surplus: string[] } {
  const flags = flagsOf({ ...fields, ...GLOBAL_FIELDS });
  const typed: Typed = new Map();
  const words: string[] = [];

  for (const token of tokens) {
    if (token.kind === "word") words.push(token.text);
    else addFlag(typed, token, flags);
  }

  const positionals = Object.entries(fields).filter(([, { positional }]) => positional);
  for (const [index, [key, declared]] of positionals.entries()) {
    const later = positionals.slice(index + 1).map(([, each]) => each);
    const taken =
      declared.kind === "task" && !declared.several
        ? takeTask(words, later, (word) => isProject(word, typed.get("root")?.[0]))
        : words.splice(0, declared.kind === "list" || declared.kind === "task" ? words.length : 1);
    if (taken.length > 0) typed.set(flagName(key), taken);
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

/** A task is no word, one, or the two of `<project> <task>`, by what the `later` positionals leave it. */
function takeTask(words: string[], later: Field[], isProject: (word: string) => boolean): string[] {
  const [first = "", second = ""] = words;
  const isProse = (word: string): boolean => /\s/.test(word);
  if (later.length > 0 && isProse(first)) return [];
  if (first.includes("/")) return words.splice(0, 1);

  const spare = words.length - later.filter(({ required }) => required).length;
  if (spare <= 0) return [];

  // In `task revert cart broken`, only the Desk can tell that the second word is the reason.
  const isPair = spare >= 2 && !isProse(second) && (words.length - later.length >= 2 || isProject(first));
  return [words.splice(0, isPair ? 2 : 1).join("/")];
}
