import { UsageError } from "../../base/refusal.ts";
import { convert, fallback } from "./field-values.ts";
import type { Field, InputFields, InputOf } from "./fields.ts";
import { likeliest } from "./suggest.ts";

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

function textsOf(key: string, { kind }: Field, value: unknown): string[] {
  const wrong = (expected: string): UsageError => new UsageError(`${key} must be ${expected}.`);

  switch (kind) {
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
