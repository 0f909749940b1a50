import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../../base/collections.ts";
import { isMapping, valueAt } from "../../base/collections.ts";
import type { Path } from "../../base/schema.ts";

/** One step from a file's old content to its new one. Only a list has `insert`. */
export interface FieldEdit {
  action: "set" | "insert" | "remove";
  parent: Path;
  key: string | number;
  value?: unknown;
}

/**
 * The edits that carry the change from `before` to `after` into `stored`. `before` is `stored` as a schema
 * read it, so what the schema merely filled in or tidied is not written back.
 */
export function editsBetween(stored: Fields, before: Fields, after: Fields, parent: Path = []): FieldEdit[] {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key): FieldEdit[] => {
    if (own(after, key) !== undefined)
      return editsAt(parent, key, own(stored, key), own(before, key), own(after, key));
    return own(before, key) === undefined ? [] : [{ action: "remove", parent, key }];
  });
}

function editsAt(
  parent: Path,
  key: string | number,
  stored: unknown,
  before: unknown,
  after: unknown,
): FieldEdit[] {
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

/** Items that stay are left alone, so that they keep their comments and spelling when others come or go. */
function listEdits(stored: unknown[], before: unknown[], after: unknown[], parent: Path): FieldEdit[] {
  const isLaterInBefore = laterIn(before);
  const isLaterInAfter = laterIn(after);
  const steps: FieldEdit[][] = [];

  for (let old = 0, key = 0; old < before.length || key < after.length; ) {
    const oldStays = isLaterInAfter(before[old], key);
    const newWasThere = isLaterInBefore(after[key], old);

    if (key === after.length || (newWasThere && !oldStays)) {
      steps.push([{ action: "remove", parent, key }]);
      old++;
    } else if (old === before.length || (oldStays && !newWasThere)) {
      steps.push([{ action: "insert", parent, key, value: after[key] }]);
      key++;
    } else {
      steps.push(editsAt(parent, key, stored[old], before[old], after[key]));
      old++;
      key++;
    }
  }
  return steps.flat();
}

function laterIn(list: unknown[]): (item: unknown, from: number) => boolean {
  const lastPlaces = new Map(list.map((item, index) => [JSON.stringify(item), index]));
  return (item, from) => (lastPlaces.get(JSON.stringify(item)) ?? -1) >= from;
}

function own(owner: object, key: string | number): unknown {
  return Object.hasOwn(owner, key) ? (owner as Fields)[key] : undefined;
}

/** Fields that no edit reaches into are not copied, as one of them may hold a large workflow. */
export function withEdits(stored: Fields, edits: FieldEdit[]): Fields {
  const edited = { ...stored };
  for (const field of new Set(edits.flatMap(({ parent }) => parent.slice(0, 1)))) {
    edited[field] = plainCopy(stored[field]);
  }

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
