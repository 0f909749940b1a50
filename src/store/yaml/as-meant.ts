import type { BaseIssue } from "valibot";
import { respellingOf } from "./spelling.ts";

/** The truth that a word stands for, as in older YAML. */
export function truthOf(word: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(word)) return true;
  return /^(false|no|off)$/i.test(word) ? false : undefined;
}

export function numberOf(text: string): number | undefined {
  // Three decimals are left out, as `1.000` is a thousand in much of the world.
  return /^[+-]?\d+(\.\d\d?)?$/.test(text) ? Number(text) : undefined;
}

/** What a text that the schema objects to can only mean, if anything. */
export function asMeant(text: string, { type, expected }: BaseIssue<unknown>): unknown {
  switch (type) {
    case "boolean":
      return truthOf(text);
    case "number":
      return numberOf(text);
    case "picklist":
    case "literal":
      return respellingOf(text, expected?.match(/[^"()| ]+/g) ?? []);
    case "array":
      // Several words could be one item or many.
      return /^[^\s,;]+$/.test(text) ? [text] : undefined;
    default:
      return undefined;
  }
}
