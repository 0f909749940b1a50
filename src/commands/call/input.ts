import { statSync } from "node:fs";
import { nearest } from "../../base/nearest.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { parseDuration } from "../../base/time.ts";
import { tooLong } from "../../engine/given-text.ts";
import type { Field, InputFields, InputOf, TaskName } from "./fields.ts";

export type Values<Declared extends InputFields> = { [Key in keyof Declared]?: unknown };

/** Holds a program's values to the same rules as a command line, since plain JavaScript can pass anything. */
export function inputFrom<Declared extends InputFields>(
  fields: Declared,
  values: Values<Declared>,
  env: NodeJS.ProcessEnv,
): InputOf<Declared> {
  requireKnown(values, Object.keys(fields));

  const entries = Object.entries(fields).map(([key, declared]) => {
    const value = values[key];
    const texts = value === undefined ? fallback(declared, env) : textsOf(key, declared, value);
    if (declared.required && texts.length === 0) throw new UsageError(`Missing ${key}.`);
    return [key, convert(texts, declared, key)];
  });
  return Object.fromEntries(entries);
}

export function requireKnown(values: object, keys: string[]): void {
  const unknown = Object.keys(values).find((key) => !keys.includes(key));
  if (unknown === undefined) return;

  const meant = likeliest(unknown, keys);
  throw new UsageError(`There is no option ${unknown} here.`, { hint: meant && `Did you mean ${meant}?` });
}

function textsOf(key: string, declared: Field, value: unknown): string[] {
  const wrong = (expected: string): UsageError => new UsageError(`${key} must be ${expected}.`);

  switch (declared.kind === "task" && declared.several ? "list" : declared.kind) {
    case "flagOrNumber":
      if (typeof value === "number") return [String(value)];
      if (typeof value !== "boolean") throw wrong("true, false or a number");
      return value ? [""] : [];
    case "flag":
      if (typeof value !== "boolean") throw wrong("true or false");
      return value ? [""] : [];
    case "integer":
    case "dollars":
      if (typeof value !== "number") throw wrong("a number");
      return [String(value)];
    case "list": {
      const items = [value].flat();
      if (!items.every((item) => typeof item === "string")) throw wrong("a list of strings");
      return items;
    }
    default:
      if (typeof value !== "string") throw wrong("a string");
      return [value];
  }
}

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
  if (declared.kind === "task" && declared.several) return texts.map(toTaskName);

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

export function toTaskName(text: string): TaskName {
  const [project, id, ...more] = text.split("/");
  if (project && id && more.length === 0) return { project, id };

  throw new UsageError(`A task is named by its project and its id, as in shop/retry-bug, not "${text}".`, {
    hint: "deskmoot task list",
  });
}

/** The candidate that was most likely meant: a slip of the keys away, or one that `typed` begins. */
export function likeliest(typed: string, candidates: string[]): string | undefined {
  const begun = typed.toLowerCase();
  return nearest(typed, candidates) ?? candidates.find((each) => begun !== "" && each.startsWith(begun));
}

/** Refuses a flag that was given with no text, as happens when a shell variable is unset. */
export function requireFilled(flags: Record<string, string | undefined>): void {
  for (const [flag, value] of Object.entries(flags)) {
    if (value?.trim() === "") throw new UsageError(`--${flag} is empty.`);
  }
}

const SHORTEST_INTERVAL_MS = 100;
const LONGEST_INTERVAL_MS = 24 * 60 * 60 * 1000;

export function requireInterval(milliseconds: number): void {
  if (milliseconds >= SHORTEST_INTERVAL_MS && milliseconds <= LONGEST_INTERVAL_MS) return;
  throw new UsageError("--interval must be between 100ms and 24h.");
}

/** For a path where a folder is, or is to be made. */
export function requireNoFile(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() !== false) return;
  throw new Refusal("not-a-folder", `${folder} is a file.`, {
    hint: "Name a folder, or a path that is free.",
  });
}
