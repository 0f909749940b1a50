import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { slug } from "../../../base/names.ts";
import {
  collapseSpaces,
  fieldNamed,
  isOpenEntry,
  type ListEntry,
  type ListFault,
  MOST_TASKS,
  paragraphs,
  quoteExcerpt,
  refusedList,
  type TaskList,
} from "./entry.ts";

const DEFAULT_TAG = "master";
const PREFIX_LENGTH = 40;
const NOT_TASK_MASTER =
  'This JSON is not task-master\'s, which has "tasks" at the top or under each tag. No other JSON is read.';

const STATUSES = new Map<string, Partial<ListEntry>>([
  ["pending", {}],
  ["todo", {}],
  ["in-progress", {}],
  ["done", { isTicked: true }],
  ["completed", { isTicked: true }],
  ["cancelled", { leftOut: "cancelled" }],
  ["deferred", { blocker: "It is deferred in task-master." }],
  ["blocked", { blocker: "It is blocked in task-master." }],
  ["review", { blocker: "It is in review in task-master." }],
]);

/** What task-master keeps for itself, and an agent has no use for. */
const BOOKKEEPING =
  /^(parent(Task)?Id|(created|updated)At|complexity|recommendedSubtasks|expansionPrompt|previousStatus)$/;

interface Item {
  entry: ListEntry;
  number: string;
  needs: string[];
  parent?: Item;
}

type LineOf = (offset: number) => number;

/** One tag of task-master's `tasks.json`. Each sub-task is a task. */
export function readTaskMaster(text: string, tag: string | undefined): TaskList {
  const lineOf = lineFinder(text);
  try {
    const errors: ParseError[] = [];
    const top = parseTree(text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (!error) return readTag(top, tag, lineOf);
    return refusedList(lineOf(error.offset), `This is not valid JSON (${printParseErrorCode(error.error)}).`);
  } catch (error) {
    if (error instanceof RangeError) return refusedList(1, "This JSON nests too deeply.");
    throw error;
  }
}

function lineFinder(text: string): LineOf {
  let from = 0;
  let line = 1;
  // Offsets are asked for in rising order.
  return (offset) => {
    for (; from < offset; from++) if (text[from] === "\n") line++;
    return line;
  };
}

function fieldsOf(node: Node | undefined): Map<string, Node | undefined> {
  const pairs = node?.type === "object" ? (node.children ?? []) : [];
  return new Map(pairs.map(({ children }) => [String(children?.[0]?.value), children?.[1]]));
}

function readTag(top: Node | undefined, wanted: string | undefined, lineOf: LineOf): TaskList {
  const holders: [string, Node | undefined][] = [[DEFAULT_TAG, top], ...fieldsOf(top)];
  const tags = holders.flatMap(([name, holder]) => {
    const tasks = fieldsOf(holder).get("tasks");
    return tasks?.type === "array" ? { name, tasks: tasks.children ?? [] } : [];
  });
  if (tags.length === 0) return refusedList(1, NOT_TASK_MASTER);

  const filled = tags.filter(({ tasks }) => tasks.length > 0);
  if (filled.length === 0) return refusedList(1, "No tag of this JSON has a task.");

  const [chosen, second] = filled.filter(({ name }) => wanted === undefined || name === wanted);
  if (!chosen || second) {
    const names = filled.map(({ name }) => quoteExcerpt(name)).join(", ");
    return refusedList(1, `The tags with tasks are ${names}. Choose one with --tag.`);
  }

  const prefix = chosen.name === DEFAULT_TAG ? "" : `${slug(chosen.name, "tag", PREFIX_LENGTH)}-`;
  const faults: ListFault[] = [];
  const items = chosen.tasks.flatMap((node) => readTask(node, undefined, lineOf, faults));
  for (const { entry, number } of items) entry.id = prefix + number;
  // A longer list is refused, and linking it would be slow.
  if (items.length <= MOST_TASKS) link(items, faults);
  return {
    entries: items.map(({ entry }) => entry),
    faults,
    ids: "numbers",
    tag: prefix ? chosen.name : undefined,
  };
}

function readTask(node: Node, parent: Item | undefined, lineOf: LineOf, faults: ListFault[]): Item[] {
  const line = lineOf(node.offset);
  const entry: ListEntry = { line, title: "", criteria: [], needs: [], isTicked: false };
  const item: Item = { entry, number: "", needs: [], parent };
  const fields = fieldsOf(node);

  for (const [key, given] of fields) {
    if (!given || key === "subtasks" || BOOKKEEPING.test(key)) continue;

    const texts = textsOf(getNodeValue(given));
    const text = texts.join("\n");
    const name = key === "testStrategy" ? "criteria" : fieldNamed(key);
    if (text === "") continue;

    if (name === "id") item.number = parent && !text.includes(".") ? `${parent.number}.${text}` : text;
    else if (name === "title") entry.title = collapseSpaces(text);
    else if (name === "criteria") entry.criteria.push(...texts.map(collapseSpaces));
    else if (name === "needs") item.needs = [...item.needs, ...texts];
    else if (name === "done") entry.isTicked ||= text === "true";
    else if (key !== "status") entry.body = paragraphs(entry.body, name ? text : `${key}: ${text}`);
    else {
      const state = STATUSES.get(text.toLowerCase().replace(/[_ ]/, "-"));
      const known = [...STATUSES.keys()].join(", ");
      if (!state) faults.push({ line, message: `The status ${quoteExcerpt(text)} is none of ${known}.` });
      Object.assign(entry, state);
    }
  }
  if (item.number === "")
    faults.push({ line, message: "A task of task-master's JSON is an object with an id." });
  if (parent) inherit(entry, parent.entry);

  const subtasks = fields.get("subtasks");
  if (subtasks && subtasks.type !== "array" && subtasks.type !== "null") {
    faults.push({ line, message: '"subtasks" must be a list.' });
    return [item];
  }
  return [item, ...(subtasks?.children ?? []).flatMap((each) => readTask(each, item, lineOf, faults))];
}

function textsOf(value: unknown): string[] {
  return [value]
    .flat()
    .map((each) => (typeof each === "string" ? each.trim() : JSON.stringify(each ?? null)))
    .filter((text) => text !== "" && text !== "null");
}

function inherit(entry: ListEntry, parent: ListEntry): void {
  entry.isTicked ||= parent.isTicked;
  entry.leftOut ??= parent.leftOut;
  entry.blocker ??= parent.blocker;
  entry.body = paragraphs(entry.body, `This is one step of "${parent.title}".`, parent.body);
}

function link(items: Item[], faults: ListFault[]): void {
  const byNumber = new Map<string, Item | "several">();
  for (const item of items) byNumber.set(item.number, byNumber.has(item.number) ? "several" : item);

  const stated = new Map<Item | undefined, ListEntry[]>();
  for (const item of items.filter(({ entry }) => isOpenEntry(entry))) {
    const { entry, parent } = item;
    const own = item.needs.flatMap((need) => {
      // In a sub-task, a bare number is a sibling's if there is one.
      const sibling = parent && byNumber.get(`${parent.number}.${need}`);
      const found = sibling && sibling !== item ? sibling : (byNumber.get(need) ?? sibling);
      if (found && found !== "several") return found === parent || found === item ? [] : found.entry;

      faults.push({
        line: entry.line,
        message: `The dependency ${quoteExcerpt(need)} is not the id of exactly one task of this tag.`,
      });
      return [];
    });
    stated.set(item, [...(stated.get(parent) ?? []), ...own]);
    entry.after = [...(stated.get(item) ?? [])];
  }

  for (const item of items.filter(({ entry }) => isOpenEntry(entry)).reverse()) {
    const parts = items.filter(({ parent }) => parent === item).map(({ entry }) => entry);
    handDown(item.entry, parts);
  }
}

/** A parent would have nothing left to change, so the sub-task that ends its work answers for its criteria. */
function handDown(parent: ListEntry, parts: ListEntry[]): void {
  parent.after?.push(...parts);
  const awaited = new Set(parts.flatMap(({ after = [] }) => after));
  const last = parts.findLast((part) => isOpenEntry(part) && !awaited.has(part));
  if (!last) return;

  parent.leftOut = "group";
  if (parent.criteria.length === 0) return;
  last.criteria = [...(last.criteria.length > 0 ? last.criteria : [last.title]), ...parent.criteria];
  last.after?.push(...parts.filter((part) => part !== last));
}
