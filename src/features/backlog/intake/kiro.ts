import * as v from "valibot";
import { isOpenEntry, paragraphs, quoteExcerpt, type TaskList } from "./entry.ts";
import type { Checklist } from "./markdown.ts";
import { boxOf, firstLine, itemLabel } from "./markdown-item.ts";
import {
  type NumberedItem,
  type NumberedList,
  type Numbering,
  putInSequence,
  readNumbered,
} from "./numbered.ts";

const NUMBER = String.raw`\d{1,3}[a-z]?(?:\.\d{1,3}[a-z]?){0,4}`;
const NUMBERING: Numbering = {
  // A number without any dot is a count, as in "3 pages are slow".
  label: new RegExp(String.raw`^(?:\*\*)?(?=\w{1,4}\.)(${NUMBER})\.?(?:\*\*)?(?: |$)`),
  mention: String.raw`(?<![a-z\d])(?<!\d\.)${NUMBER}(?![a-z\d])`,
  isDistinct: false,
};

const GRAPH = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ waves: v.array(v.object({ tasks: v.array(v.union([v.string(), v.number()])) })) }),
);

/** The boxes count from 1, or most are followed by a number, and one of those is whole or has a sibling. */
export function isKiro({ items, source }: Checklist): boolean {
  const boxed = items.filter((item) => boxOf(item, source) !== undefined);
  const numbers = boxed.flatMap((item) => NUMBERING.label.exec(itemLabel(item, source))?.[1] ?? []);
  const isCounting = numbers.length > 1 || numbers.some((number) => !number.includes("."));
  const startsAtOne = numbers.length > 1 && /^1(\.1)?$/.test(numbers[0] ?? "");
  return startsAtOne || (isCounting && numbers.length * 2 > items.length);
}

/** Tasks go one after another, or wave by wave where the plan has a dependency graph. */
export function readKiro(checklist: Checklist, file: string): TaskList {
  const list = readNumbered(checklist, file, NUMBERING);
  const { items, faults, notes } = list;
  const parents = parentsOf(items);

  for (const item of items) {
    const parts = items.filter((each) => parents.get(each) === item).map(({ entry }) => entry);
    const hasOwnWork =
      /^(?!\W*_?Requirements:).*\S/m.test(item.entry.body ?? "") || item.entry.criteria.length > 0;
    if (hasOwnWork || parts.every(({ isOptional }) => isOptional)) continue;

    item.entry.leftOut = "group";
    item.entry.after = parts.filter(({ isOptional }) => !isOptional);
  }

  for (const item of items) {
    const { entry } = item;
    const parent = parents.get(item);
    if (parent?.entry.isOptional) entry.isOptional = true;
    item.stated = [...item.stated.filter((each) => each !== parent), ...(parent?.stated ?? [])];
    entry.body = paragraphs(
      entry.body,
      parent && `This is one step of "${parent.entry.title}".`,
      parent?.entry.leftOut && parent.entry.body,
      entry.isOptional && "The plan marks this task as optional.",
    );
  }

  const tasks = items.filter(({ entry }) => !entry.leftOut);
  for (const item of tasks)
    item.stated = item.stated.flatMap((each) => (each.entry.leftOut ? withParts(each) : each));
  function withParts(group: NumberedItem): NumberedItem[] {
    const parts = items.filter((each) => parents.get(each) === group && !each.entry.isOptional);
    return parts.flatMap((each) => (each.entry.leftOut ? withParts(each) : each));
  }

  const waves = readWaves(checklist, list);
  const ranks = ranksOf(items, waves, parents);
  const inOrder = tasks.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
  putInSequence(inOrder, (item, [first = item]) => waves.has(item) && waves.get(item) === waves.get(first));
  for (const { entry } of tasks.filter(isBareCheckpoint)) entry.leftOut = "checkpoint";
  return { entries: items.map(({ entry }) => entry), faults, notes, ids: "numbers" };
}

/** It asks only that the tests pass, which every task must show anyway, and would have nothing to change. */
function isBareCheckpoint({ entry: { title, body = "", criteria } }: NumberedItem): boolean {
  const lines = body.split("\n").filter(Boolean);
  const asksNoMore = lines.every((line) =>
    /^\W*(ensure|make sure) (that )?all tests pass(ing)?\W*(ask the user.*)?$/i.test(line),
  );
  return /^(final )?checkpoint\b/i.test(title) && asksNoMore && criteria.length === 0;
}

/** 2.1 belongs to the last 2 above it, whether it is indented or not. */
function parentsOf(items: NumberedItem[]): Map<NumberedItem, NumberedItem> {
  const seen = new Map<string, NumberedItem>();
  const parents = new Map<NumberedItem, NumberedItem>();
  for (const item of items) {
    const parent = seen.get(item.number?.split(".").slice(0, -1).join(".") ?? "");
    if (parent) parents.set(item, parent);
    if (item.number) seen.set(item.number, item);
  }
  return parents;
}

function readWaves(
  { tree, headings }: Checklist,
  { items, faults, notes }: NumberedList,
): Map<NumberedItem, number> {
  const waves = new Map<NumberedItem, number>();
  const block = tree.children
    .filter((node) => node.type === "code")
    .find(({ value }) => value.includes('"waves"'));
  if (!block) {
    const heading = headings.find(({ text }) => /dependency graph/i.test(text));
    const message = "This graph has no JSON waves and is not read. The tasks go in the written order.";
    if (heading && items.some(({ entry }) => isOpenEntry(entry))) notes.push({ line: heading.line, message });
    return waves;
  }

  const line = firstLine(block);
  const graph = v.safeParse(GRAPH, block.value);
  if (!graph.success) {
    faults.push({
      line,
      message: 'The dependency graph must be JSON such as {"waves": [{"tasks": ["1.1"]}]}.',
    });
    return waves;
  }

  const byNumber = new Map(items.map((item) => [item.number, item]));
  for (const [index, { tasks }] of graph.output.waves.entries()) {
    for (const number of tasks.map(String)) {
      const item = byNumber.get(number);
      if (item) waves.set(item, index);
      else
        notes.push({
          line,
          message: `The graph names ${quoteExcerpt(number)}, which is no task of this file.`,
        });
    }
  }
  return waves;
}

/** The graph leaves out parents and checkpoints. They go before their parts, and after all that is above them. */
function ranksOf(
  items: NumberedItem[],
  waves: Map<NumberedItem, number>,
  parents: Map<NumberedItem, NumberedItem>,
): Map<NumberedItem, number> {
  const ranks = new Map<NumberedItem, number>();
  let latest = -1;
  for (const item of items) {
    const parent = parents.get(item);
    const ofParts = items
      .filter((each) => parents.get(each) === item)
      .flatMap((each) => waves.get(each) ?? []);
    const inherited = parent && waves.has(parent) ? (waves.get(parent) ?? 0) + 0.25 : undefined;
    const unlisted = ofParts.length > 0 ? Math.min(...ofParts) - 0.25 : Math.floor(latest) + 0.5;

    const rank = waves.get(item) ?? inherited ?? unlisted;
    ranks.set(item, rank);
    latest = Math.max(latest, rank);
  }
  return ranks;
}
