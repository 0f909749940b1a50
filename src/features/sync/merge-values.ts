import { isDeepStrictEqual } from "node:util";
import { type Fields, isMapping } from "../../base/collections.ts";

/** Parts that mean something only as a whole: half of one command line and half of another is neither. */
const INDIVISIBLE =
  /^(?:accepted|discarded|governed_base|landed|retired|runtime|prompt|done_when\[\d+\])$|(?:^|\.)args$/;

/** The first of these that an item has tells it from the others. Without any, its whole value does. */
const NAMING_FIELDS = ["id", "job", "name", "text"];

/** Two versions and their common ancestor. Where they clash, `first` stands. */
export interface Sides<T> {
  base?: T | undefined;
  first: T;
  second: T;
}

/** A change that the merge left out. */
export interface LostChange {
  loser: "first" | "second";
  reason: string;
}

export interface MergedFields {
  value: Fields;
  objections: LostChange[];
}

export function mergeFields(sides: Sides<Fields>): MergedFields {
  const clashes: string[] = [];
  const value = mergeValue("", sides, clashes) as Fields;
  if (clashes.length === 0) return { value, objections: [] };
  return { value, objections: [{ loser: "second", reason: `Two machines changed ${clashes.join(", ")}.` }] };
}

function mergeValue(place: string, { base, first, second }: Sides<unknown>, clashes: string[]): unknown {
  if (isDeepStrictEqual(first, second) || isDeepStrictEqual(base, second)) return first;
  if (isDeepStrictEqual(base, first)) return second;

  if (!INDIVISIBLE.test(place)) {
    if (isMapping(first) && isMapping(second)) {
      return mergeMapping(place, { base: isMapping(base) ? base : {}, first, second }, clashes);
    }
    if (Array.isArray(first) && Array.isArray(second)) {
      const items = alignItems(place, { base: Array.isArray(base) ? base : [], first, second });
      const merged = items.map((item, index) => mergeValue(`${place}[${index + 1}]`, item, clashes));
      return merged.filter((item) => item !== undefined);
    }
  }

  if (!isSameStep(place, first, second)) clashes.push(place);
  // A change outlives a removal.
  return first === undefined ? second : first;
}

function mergeMapping(place: string, sides: Sides<Fields>, clashes: string[]): Fields {
  const names = new Set([...Object.keys(sides.first), ...Object.keys(sides.second)]);
  const entries = [...names].map((name) => {
    const [base, first, second] = [sides.base, sides.first, sides.second].map((side) =>
      side && Object.hasOwn(side, name) ? side[name] : undefined,
    );
    return [name, mergeValue(place ? `${place}.${name}` : name, { base, first, second }, clashes)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Two machines that took the same step differ only in when they took it. */
export function isSameStep(name: string, one: unknown, other: unknown): boolean {
  if (typeof one === "string" && typeof other === "string" && /(?:^|[._])at$/.test(name)) return true;
  if (!isMapping(one) || !isMapping(other)) return isDeepStrictEqual(one, other);
  return Object.keys({ ...one, ...other }).every((field) => isSameStep(field, one[field], other[field]));
}

type Items = Map<string, unknown>;

/** Each item that either side has, as the three lists have it, in the order of the merged list. */
export function alignItems(
  place: string,
  lists: Record<"base" | "first" | "second", unknown[]>,
): Record<"base" | "first" | "second", unknown>[] {
  const base = byIdentity(lists.base);
  const identify = (list: unknown[]): Items =>
    place === "done_when" ? withRewordings(byIdentity(list), base) : byIdentity(list);
  const first = identify(lists.first);
  const second = identify(lists.second);

  const order = isReordered(second, base) ? interleave(second, first) : interleave(first, second);
  return order.map((key) => ({ base: base.get(key), first: first.get(key), second: second.get(key) }));
}

function byIdentity(list: unknown[]): Items {
  const counts = new Map<string, number>();
  return new Map(
    list.map((item) => {
      const name = JSON.stringify(nameOf(item));
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      return [`${count} ${name}`, item];
    }),
  );
}

function nameOf(item: unknown): unknown {
  if (!isMapping(item)) return item;
  const field = NAMING_FIELDS.find((each) => item[each] !== undefined);
  return field === undefined ? item : [field, item[field]];
}

/** A new criterion in the very place of one that has gone is that one, reworded. */
function withRewordings(side: Items, base: Items): Items {
  const places = [...base.keys()];
  return new Map(
    [...side].map(([key, item], index) => {
      const former = places[index];
      return [former !== undefined && !base.has(key) && !side.has(former) ? former : key, item];
    }),
  );
}

function isReordered(side: Items, base: Items): boolean {
  const before = [...base.keys()].filter((key) => side.has(key));
  return [...side.keys()].filter((key) => base.has(key)).some((key, index) => key !== before[index]);
}

/** The order of `leading`. What only `other` has goes before the shared item that follows it there. */
function interleave(leading: Items, other: Items): string[] {
  const preceding = new Map<string, string[]>();
  let waiting: string[] = [];
  for (const key of other.keys()) {
    if (leading.has(key)) {
      preceding.set(key, waiting);
      waiting = [];
    } else {
      waiting.push(key);
    }
  }
  return [...[...leading.keys()].flatMap((key) => [...(preceding.get(key) ?? []), key]), ...waiting];
}
