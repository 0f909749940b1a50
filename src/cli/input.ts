import type { Field, Fields, TaskName } from "../commands/fields.ts";
import { parseDuration } from "../store/duration.ts";
import { UsageError } from "../store/refusal.ts";
import type { Typed } from "./arguments.ts";
import { readLongText, STDIN, tooLong } from "./long-text.ts";
import { likeliest } from "./suggest.ts";
import { flagName, labelOf } from "./tokens.ts";

type Of<Kind> = Extract<Field, { kind: Kind }>;

/** Turns what was typed into the values that the command's fields promise. */
export async function readInput(
  fields: Fields,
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
    } else {
      const texts = typed.get(name) ?? fallback(declared, env);
      if (declared.required && texts.length === 0) throw missing(name, declared);
      input[key] = convert(texts, declared, labelOf(name, declared));
    }
  }

  // Read last, so that wrong usage is reported without a wait for stdin.
  if (sources.filter(({ source }) => source === STDIN).length > 1) {
    throw new UsageError("Only one text can come from stdin.");
  }
  for (const { key, source, maxBytes } of sources) input[key] = await readLongText(source, maxBytes);
  return input;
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

function fallback(declared: Field, env: NodeJS.ProcessEnv): string[] {
  if (declared.kind === "actor" && env.ATDD_WORKFLOW_SEAT) return [env.ATDD_WORKFLOW_SEAT];
  return declared.default === undefined ? [] : [String(declared.default)];
}

function missing(name: string, declared: Field): UsageError {
  return new UsageError(`Missing ${labelOf(name, declared)}.`, {
    hint: declared.kind === "actor" ? `Pass --${name} <address>, or set ATDD_WORKFLOW_SEAT.` : undefined,
  });
}

function convert(texts: string[], declared: Field, label: string): unknown {
  if (declared.kind === "flag") return texts.length > 0;
  if (declared.kind === "list") return declared.commas ? texts.flatMap(splitAtCommas) : texts;

  const [text] = texts;
  if (text === undefined) return undefined;

  switch (declared.kind) {
    case "text":
    case "actor":
      return text;
    case "longText":
      if (Buffer.byteLength(text) > declared.maxBytes) throw tooLong(label, declared.maxBytes);
      return text;
    case "integer":
      return toInteger(text, declared, label);
    case "choice":
      return toChoice(text, declared, label);
    case "duration":
      return toMilliseconds(text, label);
    case "task":
      return toTaskName(text);
  }
}

function splitAtCommas(text: string): string[] {
  return text.split(",").flatMap((item) => item.trim() || []);
}

function toInteger(text: string, { min, max }: Of<"integer">, label: string): number {
  const value = Number(text);
  if (/^-?\d+$/.test(text) && value >= min && value <= (max ?? Number.MAX_SAFE_INTEGER)) return value;

  const range = max === undefined ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new UsageError(`${label} must be a whole number ${range}, not "${text}".`);
}

function toChoice(text: string, { choices }: Of<"choice">, label: string): string {
  if (choices.includes(text)) return text;

  const meant = likeliest(text, [...choices]);
  throw new UsageError(`${label} must be one of ${choices.join(", ")}, not "${text}".`, {
    hint: meant && `Did you mean ${meant}?`,
  });
}

function toMilliseconds(text: string, label: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`${label}: ${error.message}`, { hint: error.hint });
  }
}

function toTaskName(text: string): TaskName {
  const [project, id, ...more] = text.split("/");
  if (project && id && more.length === 0) return { project, id };

  throw new UsageError(`A task is named by its project and its id, as in shop/retry-bug, not "${text}".`, {
    hint: "deskmoot task list",
  });
}
