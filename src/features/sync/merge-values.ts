import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../../store/fields.ts";
import { isMapping } from "../../store/fields.ts";
import { alignItems } from "./merge-lists.ts";

/** Two versions and their common ancestor. Where they clash, `first` stands. */
export interface Sides<T> {
  base?: T | undefined;
  first: T;
  second: T;
}

/** A change that the merge left out. */
export interface Objection {
  loser: "first" | "second";
  reason: string;
}

export interface MergedFields {
  value: Fields;
  objections: Objection[];
}

/** Parts that mean something only as a whole: half of one command line and half of another is neither. */
const INDIVISIBLE =
  /^(?:accepted|discarded|governed_base|landed|retired|runtime|prompt|done_when\[\d+\])$|(?:^|\.)args$/;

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
