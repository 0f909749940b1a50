import { distance } from "fastest-levenshtein";
import type { GenericSchema } from "valibot";
import type { Path } from "./issues.ts";
import { Lines } from "./lines.ts";

/** A key that the schema does not know, in a place where it knows others. */
export interface StrayKey {
  parent: Path;
  key: string;
  /** The known keys that the file does not have there. */
  absent: string[];
  known: string[];
}

/** The members through which valibot's schemas hold other schemas. */
interface Parts {
  type: string;
  entries?: Record<string, Parts>;
  wrapped?: Parts;
  item?: Parts;
  value?: Parts;
}

export function strayKeys(schema: GenericSchema, fields: unknown): StrayKey[] {
  const strays: StrayKey[] = [];

  function visit(parts: Parts, owner: unknown, parent: Path): void {
    if (typeof owner !== "object" || owner === null) return;

    const { entries, item, value } = parts.wrapped ?? parts;
    for (const [key, field] of Object.entries(owner)) {
      const part = entries ? Object.hasOwn(entries, key) && entries[key] : (item ?? value);
      if (part && typeof field === "object") visit(part, field, [...parent, item ? Number(key) : key]);
      if (part || !entries || Array.isArray(owner)) continue;

      const known = Object.keys(entries);
      strays.push({ parent, key, known, absent: known.filter((name) => !Object.hasOwn(owner, name)) });
    }
  }

  visit(schema, fields, []);
  return strays;
}

/** `Done when`, `done_when`, `done-when` and `doneWhen` are one word. */
export function squeezed(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

export function respellingOf(word: string, known: string[]): string | undefined {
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
  const renamed = strays.filter(({ key, known }) => respellingOf(key, known));
  if (renamed.length === 0) return text;

  const lines = new Lines(text);
  const changes = renamed.flatMap(({ parent, key, known }) => {
    const range = lines.keyRange([...parent, key]);
    return range ? { start: range[0], end: range[1], name: respellingOf(key, known) } : [];
  });

  changes.sort((a, b) => a.start - b.start);
  const pieces = changes.map(({ start, name }, index) => text.slice(changes[index - 1]?.end, start) + name);
  return pieces.join("") + text.slice(changes.at(-1)?.end);
}
