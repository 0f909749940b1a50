import type { Fields } from "../fields.ts";
import { encode } from "./encode.ts";

/**
 * Replaces whole top-level fields in the text, at no cost for the others. Undefined unless each field that
 * changes stands there as we would write it. A field that stays must be the same object in both.
 */
export function withFieldsSpliced(text: string, stored: Fields, wanted: Fields): string | undefined {
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const written = (fields: Fields, key: string): string =>
    Object.hasOwn(fields, key) ? encode({ [key]: fields[key] }).replaceAll("\n", lineEnd) : "";

  let edited = text;
  for (const key of Object.keys({ ...stored, ...wanted })) {
    if (Object.is(stored[key], wanted[key])) continue;

    const old = written(stored, key);
    const start = old === "" ? edited.length : `\n${edited}`.indexOf(`\n${old}`);
    if (start === -1) return undefined;
    edited = edited.slice(0, start) + written(wanted, key) + edited.slice(start + old.length);
  }
  return edited;
}
