import { isMapping } from "../../store/fields.ts";

/** The first of these that an item has tells it from the others. Without any, its whole value does. */
const NAMING_FIELDS = ["id", "job", "name", "text"];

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
