import { isDeepStrictEqual } from "node:util";
import { type Fields, isMapping, valueAt } from "./decode.ts";
import type { Path } from "./issues.ts";

/** One step from a file's old content to its new one. Only a list has `insert`. */
export interface Edit {
  action: "set" | "insert" | "remove";
  parent: Path;
  key: string | number;
  value?: unknown;
}

/**
 * The edits that carry the change from `before` to `after` into `stored`. `before` is `stored` as a schema
 * read it, so what the schema merely filled in or tidied is not written back.
 */
export function editsBetween(stored: Fields, before: Fields, after: Fields, parent: Path = []): Edit[] {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key): Edit[] => {
    if (own(after, key) !== undefined) return editsAt(parent, key, stored, before, after);
    return own(before, key) === undefined ? [] : [{ action: "remove", parent, key }];
  });
}

function editsAt(parent: Path, key: string | number, ...owners: [object, object, object]): Edit[] {
  const [stored, before, after] = owners.map((owner) => own(owner, key));
  if (isDeepStrictEqual(before, after)) return [];

  const path = [...parent, key];
  if (isMapping(stored) && isMapping(before) && isMapping(after)) {
    return editsBetween(stored, before, after, path);
  }
  if (Array.isArray(stored) && Array.isArray(before) && Array.isArray(after)) {
    if (stored.length === before.length) return listEdits(stored, before, after, path);
  }
  return [{ action: "set", parent, key, value: after }];
}

function listEdits(stored: unknown[], before: unknown[], after: unknown[], parent: Path): Edit[] {
  // An unchanged tail is left alone, so that its items keep their comments when earlier ones come or go.
  let oldEnd = before.length;
  let newEnd = after.length;
  while (oldEnd > 0 && newEnd > 0 && isDeepStrictEqual(before[oldEnd - 1], after[newEnd - 1])) {
    oldEnd--;
    newEnd--;
  }

  return Array.from({ length: Math.max(oldEnd, newEnd) }).flatMap((_, index): Edit[] => {
    if (index >= newEnd) return [{ action: "remove", parent, key: newEnd }];
    if (index >= oldEnd) return [{ action: "insert", parent, key: index, value: after[index] }];
    return editsAt(parent, index, stored, before, after);
  });
}

function own(owner: object, key: string | number): unknown {
  return Object.hasOwn(owner, key) ? (owner as Fields)[key] : undefined;
}

export function withEdits(stored: Fields, edits: Edit[]): Fields {
  const edited = plainCopy(stored);
  for (const { action, parent, key, value } of edits) {
    const owner = valueAt(edited, parent) as Fields | unknown[];
    if (action === "set") (owner as Fields)[key] = value;
    else if (!Array.isArray(owner)) delete owner[key];
    else if (action === "insert") owner.splice(Number(key), 0, value);
    else owner.splice(Number(key), 1);
  }
  return edited;
}

/** A deep copy in which no part is shared, as YAML aliases are, and no field is undefined. */
export function plainCopy<T>(value: T): T {
  if (Array.isArray(value)) return value.map(plainCopy) as T;
  if (!isMapping(value)) return value;

  const present = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(present.map(([key, field]) => [key, plainCopy(field)])) as T;
}
