import { basename, extname } from "node:path";
import type { ListItem } from "mdast";
import { dependencyOrder } from "../../../base/dependency-order.ts";
import { slug } from "../../../base/names.ts";
import {
  isOpenEntry,
  type ListEntry,
  type ListFault,
  MOST_TASKS,
  paragraphs,
  quoteExcerpt,
} from "./entry.ts";
import { type Checklist, listsIn, NO_BOX } from "./markdown.ts";
import { boxOf, firstLine, itemLabel, readItem } from "./markdown-item.ts";

const PREFIX_LENGTH = 40;
const SAID_IN_TITLE = /\b(?:depends (?:up)?on|dependent on|blocked by|requires|after):? ([^();]{1,300})/gi;

/** How one tool numbers its tasks. */
export interface Numbering {
  /** Matches the start of a title, and captures the number. */
  label: RegExp;
  /** The source of a pattern for a number in running text. */
  mention: string;
  /** Whether a sentence in a title can be trusted to mean tasks by such numbers. */
  isDistinct: boolean;
}

export interface NumberedItem {
  entry: ListEntry;
  number?: string;
  /** What the item itself says that it depends on. */
  stated: NumberedItem[];
}

export interface NumberedList {
  items: NumberedItem[];
  faults: ListFault[];
  notes: ListFault[];
  /** The items that a text names, singly or as ranges, and the numbers that none has. */
  named(text: string): { found: NumberedItem[]; unknown: string[] };
}

/** Every feature starts counting anew, so its name goes before the number. */
function prefixFor(file: string): string {
  const stem = basename(file, extname(file));
  const feature = /(?:^|\/)specs\/(?:[^/]+\/)?([^/]+)\/[^/]+$/.exec(file)?.[1];
  const name = [feature, /^(tasks|stdin|\d+)$/i.test(stem) ? undefined : stem].filter(Boolean).join("-");
  return name && `${slug(name, "list", PREFIX_LENGTH)}-`;
}

/** Reads a checklist whose items carry numbers. A nested item with a number is a task of its own. */
export function readNumbered(checklist: Checklist, file: string, numbering: Numbering): NumberedList {
  const { source } = checklist;
  const prefix = prefixFor(file);
  const items: NumberedItem[] = [];
  const faults = [...checklist.faults];
  const notes: ListFault[] = [];
  const isNumbered = (node: ListItem): boolean => numbering.label.test(itemLabel(node, source));

  function subtasksOf(node: ListItem): ListItem[] {
    return listsIn(node)
      .flatMap(({ children }) => children)
      .flatMap((each) => (boxOf(each, source) !== undefined && isNumbered(each) ? each : subtasksOf(each)));
  }

  function read(node: ListItem, within?: ListEntry): void {
    // One too many is enough for the list to be refused.
    if (items.length > MOST_TASKS) return;

    const subtasks = subtasksOf(node);
    const typed = readItem(node, { source, faults, notes, subtasks });
    const [label = "", number] = numbering.label.exec(typed.title) ?? [];
    const rest = typed.title.slice(label.length);
    const title = label.startsWith("**") && !label.slice(2).includes("**") ? rest.replace("**", "") : rest;
    const id = typed.id ?? (number && prefix + number);
    const entry = { ...typed, id, title: title.trim(), typedTitle: typed.title, within };

    items.push({ entry, number, stated: [] });
    for (const subtask of subtasks) read(subtask, entry);
  }
  for (const node of checklist.items) read(node);

  // Formatters pull a task's details out to its own level.
  for (const node of checklist.unboxed) {
    const line = firstLine(node);
    const above = items.findLast(({ entry }) => entry.line < line)?.entry;
    const text = source.linesOf(node).map((each) => each.text);
    if (!above || isNumbered(node)) faults.push({ line, message: NO_BOX });
    else above.body = [above.body ?? [], text].flat().join("\n");
  }

  const list = { items, faults, notes, named: finder(items, numbering) };
  for (const item of items) readStated(item, list, numbering);
  return list;
}

function finder(items: NumberedItem[], { mention }: Numbering): NumberedList["named"] {
  const places = new Map(items.map(({ number }, index) => [number?.toLowerCase(), index]));
  const range = new RegExp(`(${mention})(?: ?(?:[-–—~]|\\.\\.|to|through) ?(${mention}))?`, "gi");

  return (text) => {
    const found = new Set<NumberedItem>();
    const unknown: string[] = [];
    for (const [, first = "", last = first] of text.matchAll(range)) {
      const [from, to] = [first, last].map((number) => places.get(number.toLowerCase()));
      if (from === undefined || to === undefined) unknown.push(from === undefined ? first : last);
      else for (const item of items.slice(Math.min(from, to), Math.max(from, to) + 1)) found.add(item);
    }
    return { found: [...found], unknown };
  };
}

function readStated(item: NumberedItem, list: NumberedList, { isDistinct }: Numbering): void {
  const { entry } = item;
  const said = isDistinct ? [...entry.title.matchAll(SAID_IN_TITLE)] : [];
  const inTitle = said.map(([, text = ""]) => ({ text, line: entry.line, isField: false }));

  for (const { text, line, isField } of [
    ...inTitle,
    ...entry.needs.map((need) => ({ ...need, isField: true })),
  ]) {
    const { found, unknown } = list.named(text);
    const titled = isField ? list.items.filter((each) => each.entry.title === text) : [];
    item.stated.push(...(titled.length > 0 ? titled : found).filter((each) => each !== item));
    if (titled.length > 0) continue;

    for (const number of isOpenEntry(entry) ? unknown : []) {
      list.faults.push({ line, message: `The dependency ${quoteExcerpt(number)} is no task of this file.` });
    }
    if (isField && found.length + unknown.length === 0 && !/^[\W_]*(none|nothing|n\/a|$)/i.test(text)) {
      entry.body = paragraphs(entry.body, `Depends on: ${text}`);
      const message = `The dependency ${quoteExcerpt(text)} names no task of this file, so it is only kept in the body.`;
      if (isOpenEntry(entry)) list.notes.push({ line, message });
    }
  }
  entry.needs = [];
}

/**
 * Makes each item wait for the step before its own. A step is a run of items that may go side by side.
 * What an item states comes before it, wherever that is written, and nothing waits for an optional item unasked.
 */
export function putInSequence(
  items: NumberedItem[],
  joins: (item: NumberedItem, step: NumberedItem[]) => boolean,
): void {
  const keys = new Map(items.map((item, index) => [item, String(index)]));
  const needs = items.map(({ stated }, index): [string, string[]] => [
    String(index),
    stated.flatMap((each) => keys.get(each) ?? []),
  ]);
  const ordered = dependencyOrder(new Map(needs)).order.flatMap((key) => items[Number(key)] ?? []);

  let before: ListEntry[] = [];
  let step: NumberedItem[] = [];
  for (const item of ordered) {
    if (step.length > 0 && !joins(item, step)) {
      const required = step.map(({ entry }) => entry).filter(({ isOptional }) => !isOptional);
      if (required.length > 0) before = required;
      step = [];
    }
    step.push(item);
    item.entry.after =
      item.stated.length > 0 ? [...before, ...item.stated.map(({ entry }) => entry)] : before;
  }
}
