import { distance } from "fastest-levenshtein";
import type { BaseIssue, GenericSchema } from "valibot";
import type { Path } from "../../base/schema.ts";
import { Lines } from "./lines.ts";

/** A key that the schema does not know, in a place where it knows others. */
export interface StrayKey {
  parent: Path;
  key: string;
  /** The known key from which it differs in letter case or word breaks alone. */
  respelling: string | undefined;
  /** The known keys that the file does not have there. */
  absent: string[];
}

/** The members through which valibot's schemas hold other schemas. */
interface Parts {
  type: string;
  entries?: Record<string, Parts>;
  wrapped?: Parts;
  options?: Parts[];
  item?: Parts;
  value?: Parts;
}

export function strayKeys(schema: GenericSchema, fields: unknown): StrayKey[] {
  const strays: StrayKey[] = [];

  function visit(parts: Parts, owner: unknown, parent: Path): void {
    if (typeof owner !== "object" || owner === null) return;

    const { entries, item, value } = asMapping(parts.wrapped ?? parts);
    if (Array.isArray(owner)) {
      if (item) for (const [index, field] of owner.entries()) visitField(item, field, parent, index);
      return;
    }
    if (!entries && !value) return;

    const unknown: string[] = [];
    for (const key of Object.keys(owner)) {
      const part = entries ? Object.hasOwn(entries, key) && entries[key] : value;
      if (part) visitField(part, (owner as Record<string, unknown>)[key], parent, key);
      else unknown.push(key);
    }
    if (!entries || unknown.length === 0) return;

    const known = Object.keys(entries);
    const spellings = new Map(known.map((name) => [squeezed(name), name]));
    const absent = known.filter((name) => !Object.hasOwn(owner, name));
    for (const key of unknown) strays.push({ parent, key, respelling: spellings.get(squeezed(key)), absent });
  }

  function visitField(parts: Parts, field: unknown, parent: Path, key: string | number): void {
    if (typeof field === "object") visit(parts, field, [...parent, key]);
  }

  visit(schema, fields, []);
  return strays;
}

/** Of a union, the one option that has fields, if there is just one. */
function asMapping(parts: Parts): Parts {
  const [only, another] =
    parts.type === "union" ? (parts.options ?? []).filter(({ entries }) => entries) : [];
  return only && !another ? only : parts;
}

/** `Done when`, `done_when`, `done-when` and `doneWhen` are one word. */
export function squeezed(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

function respellingOf(word: string, known: string[]): string | undefined {
  const wanted = squeezed(word);
  return known.find((name) => squeezed(name) === wanted);
}

/** The setting that a key is a slip for, as `checks` is for `check`. */
export function slipFor({ key, absent }: StrayKey): string | undefined {
  const typed = squeezed(key);
  const mostEdits = Math.min(2, Math.floor((typed.length - 1) / 3));
  return absent.find((name) => distance(typed, squeezed(name)) <= mostEdits);
}

/** The text with those keys respelled that differ from a known one in letter case or word breaks alone. */
export function withKeysRespelled(text: string, strays: StrayKey[]): string {
  const renamed = strays.filter(({ respelling }) => respelling);
  if (renamed.length === 0) return text;

  const lines = new Lines(text);
  const changes = renamed.flatMap(({ parent, key, respelling }) => {
    const range = lines.keyRange([...parent, key]);
    return range ? { start: range[0], end: range[1], name: respelling } : [];
  });

  changes.sort((a, b) => a.start - b.start);
  const pieces = changes.map(({ start, name }, index) => text.slice(changes[index - 1]?.end, start) + name);
  return pieces.join("") + text.slice(changes.at(-1)?.end);
}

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
