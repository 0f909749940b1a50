import type { Path } from "./schema.ts";

/** As `Map.groupBy`, which Node.js 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Times are parsed, because one typed by hand may lack milliseconds or have an offset. */
export function compareAge(a: { created_at: string }, b: { created_at: string }): number {
  return (Date.parse(a.created_at) || 0) - (Date.parse(b.created_at) || 0);
}

export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/**
 * A copy for keeping many records in memory. A parsed string is a slice that keeps its file's whole text
 * alive, and an object that was built field by field takes several times the room of one made from JSON.
 */
export function compact<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}

export type Fields = Record<string | number, unknown>;

export function isMapping(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(top: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Fields | undefined)?.[step], top);
}
