import { UsageError } from "../../base/refusal.ts";
import { parseDuration } from "../../base/time.ts";
import { tooLong } from "../../engine/given-text.ts";
import type { Field, TaskName } from "./fields.ts";
import { likeliest } from "./suggest.ts";

type Of<Kind> = Extract<Field, { kind: Kind }>;

/** What stands in for a field that was not given. */
export function fallback(declared: Field, env: NodeJS.ProcessEnv): string[] {
  if (declared.kind === "actor" && env.ATDD_WORKFLOW_SEAT) return [env.ATDD_WORKFLOW_SEAT];
  return declared.default === undefined ? [] : [String(declared.default)];
}

/** The value that a field promises, from its text. `label` is the front door's name for the field. */
export function convert(texts: string[], declared: Field, label: string): unknown {
  if (declared.kind === "flag") return texts.length > 0;
  if (declared.kind === "flagOrNumber" && texts.length === 0) return false;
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
    case "flagOrNumber":
      return text === "" || toInteger(text, { min: 1 }, label);
    case "integer":
      return toInteger(text, declared, label);
    case "dollars":
      return toDollars(text, label);
    case "choice":
      return toChoice(text, declared, label);
    case "duration":
      return toMilliseconds(text, label);
    case "task":
      return declared.bareId && /^[^/]+$/.test(text) ? text : toTaskName(text);
  }
}

function splitAtCommas(text: string): string[] {
  return text.split(",").flatMap((item) => item.trim() || []);
}

function toInteger(text: string, { min, max }: { min: number; max?: number }, label: string): number {
  const value = Number(text);
  if (/^-?\d+$/.test(text) && value >= min && value <= (max ?? Number.MAX_SAFE_INTEGER)) return value;

  const range = max === undefined ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new UsageError(`${label} must be a whole number ${range}, not "${text}".`);
}

function toDollars(text: string, label: string): number {
  const value = Number(/^\$?(\d{1,9}(?:\.\d+)?|\.\d+)$/.exec(text)?.[1]);
  if (value > 0) return value;

  throw new UsageError(`${label} must be a number of dollars above zero, such as 5 or 0.50, not "${text}".`);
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
