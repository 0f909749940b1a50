import { stripVTControlCharacters } from "node:util";
import { FAILSAFE_SCHEMA } from "js-yaml";
import { isMapping } from "../../../base/collections.ts";
import { foldCase } from "../../../store/letter-case.ts";
import { loadDocument } from "../../../store/yaml/document.ts";
import {
  collapseSpaces,
  isOpenEntry,
  type ListEntry,
  type ListFault,
  paragraphs,
  type TaskList,
} from "./entry.ts";
import { FRONT_MATTER } from "./markdown.ts";

const MARKER = /^<!-- (?:(AC|DOD)|SECTION:\w+|COMMENTS?):(BEGIN|END) -->$/;
const CRITERIA = /^## (?:Acceptance Criteria|Definition of Done)\b/i;
const CRITERION = /^(?:[-*+]|\d+[.)])\s*\[.?\]\s*(?:#\d+\s)?(.*)$/;
/** Backlog.md takes `@name` without the quotes that YAML asks for. */
const PEOPLE = /^(?:assignee|reporter):.*(?:\n[ \t]*- .*)*/gm;
const KEPT_IN_BODY = ["priority", "labels", "milestone", "references", "documentation"];

export interface BacklogFile {
  file?: string;
  text: string;
}

/** What else the board holds, for dependencies on tasks that are not being added. */
export interface BacklogMdBoard {
  /** The text of `config.yml`. */
  config?: string;
  others?: BacklogFile[];
  /** Ids of completed and archived tasks. */
  closed?: string[];
}

interface Item {
  entry: ListEntry;
  parent: string;
  ordinal: number;
}

export function isBacklogTask(text: string): boolean {
  const matter = FRONT_MATTER.exec(text)?.[0] ?? "";
  const isNamed = [/^id:/im, /^title:/im].every((key) => key.test(matter));
  if (isNamed && (/^(status|dependencies):/im.test(matter) || /^## Acceptance Criteria\b/im.test(text)))
    return true;

  // With damaged front matter it must be refused, or each criterion would become a task.
  return /^<!-- AC:BEGIN -->/m.test(text);
}

/** Each file is one task. They are listed in the board's order, and a parent waits for its sub-tasks. */
export function readBacklogMd(
  files: BacklogFile[],
  { config = "", others = [], closed = [] }: BacklogMdBoard = {},
): TaskList {
  const lastStatus = lastStatusIn(config);
  const faults: ListFault[] = [];
  const items = files.flatMap((file) => readTask(file, lastStatus, faults) ?? []);
  const beside = others.flatMap((file) => readTask(file, lastStatus, []) ?? []);
  items.sort((a, b) => a.ordinal - b.ordinal || idOf(a).localeCompare(idOf(b), "en", { numeric: true }));

  const everyItem = [...beside, ...items];
  const byKey = new Map(everyItem.map((item) => [keyOf(idOf(item)), item]));
  const closedKeys = new Set(closed.map(keyOf));
  const listed = new Set(items);

  for (const item of items) {
    const { entry } = item;
    const prefix = /^\D*/.exec(idOf(item))?.[0] ?? "";
    const keyFor = (id: string): string => keyOf(id.replace(/^(?:task-)?(?=\d)/i, prefix));
    const find = (id: string): Item | undefined => byKey.get(keyOf(id)) ?? byKey.get(keyFor(id));

    const parts = everyItem.filter(({ parent }) => parent !== "" && find(parent) === item);
    const needs = [...entry.needs, ...parts.map((part) => ({ text: idOf(part), line: 1 }))];
    entry.needs = needs.flatMap(({ text, line }) => {
      const found = find(text);
      if (!found) return closedKeys.has(keyOf(text)) || closedKeys.has(keyFor(text)) ? [] : { text, line };
      // A sub-task that names its parent belongs to it, and cannot also wait for it.
      if (found === find(item.parent)) return [];
      return listed.has(found) || isOpenEntry(found.entry) ? { text: idOf(found), line } : [];
    });
  }
  return { entries: items.map(({ entry }) => entry), faults, ids: "fixed" };
}

function idOf({ entry }: Item): string {
  return entry.id ?? "";
}

/** `TASK-7` and `task-007` are one task. */
function keyOf(id: string): string {
  return foldCase(id).replace(/(?<!\d)0+(?=\d)/g, "");
}

function textsOf(value: unknown): string[] {
  return [value].flat().flatMap((each) => (typeof each === "string" && collapseSpaces(each)) || []);
}

/** The board's last column holds what is finished, whatever its name. */
function lastStatusIn(config: string): string | undefined {
  const loaded = loadDocument(config, FAILSAFE_SCHEMA);
  return "document" in loaded && isMapping(loaded.document)
    ? textsOf(loaded.document.statuses).at(-1)
    : undefined;
}

function readTask(
  { file, text }: BacklogFile,
  lastStatus: string | undefined,
  faults: ListFault[],
): Item | undefined {
  const matter = FRONT_MATTER.exec(text)?.[0] ?? "";
  const yaml = matter.replace(PEOPLE, (people) => people.replace(/[^\n]/g, "")).replace(/\n.*$/, "");
  const loaded = loadDocument(yaml, FAILSAFE_SCHEMA);
  if ("faults" in loaded) {
    faults.push(...loaded.faults.map(({ line, message }) => ({ file, line, message })));
    return undefined;
  }

  const pairs = Object.entries(isMapping(loaded.document) ? loaded.document : {});
  const fields = new Map(pairs.map(([key, value]) => [key.toLowerCase(), textsOf(value)]));
  const [id, title = "", status = "", parent = "", ordinal] = [
    "id",
    "title",
    "status",
    "parent_task_id",
    "ordinal",
  ].map((key) => fields.get(key)?.[0]);
  if (id === undefined) {
    faults.push({
      file,
      line: 1,
      message: "This is no Backlog.md task, which has an id in its front matter.",
    });
    return undefined;
  }

  const line = matter.split("\n").findIndex((each) => /^dependencies:/i.test(each)) + 1;
  const { criteria, body } = readContent(text.slice(matter.length));
  const facts = KEPT_IN_BODY.flatMap((key) =>
    fields.get(key)?.length ? `${key}: ${fields.get(key)?.join(", ")}` : [],
  );
  const entry: ListEntry = {
    file,
    line: 1,
    id,
    title,
    body: paragraphs(body, facts.join("\n")),
    criteria,
    needs: (fields.get("dependencies") ?? []).map((need) => ({ text: need, line })),
    isTicked: false,
    ...stateOf(status, lastStatus),
  };
  return {
    entry,
    parent,
    ordinal: Number.isFinite(Number(ordinal)) ? Number(ordinal) : Number.MAX_SAFE_INTEGER,
  };
}

function stateOf(status: string, lastStatus = "Done"): Partial<ListEntry> {
  if (/^(won['’]?t (do|fix)|cancell?ed|rejected)$/i.test(status)) return { leftOut: "cancelled" };
  if (/^(draft|blocked|on hold|deferred)$/i.test(status))
    return { blocker: `Its status in Backlog.md is ${status}.` };
  return { isTicked: /^(done|completed?)$/i.test(status) || foldCase(status) === foldCase(lastStatus) };
}

/** Backlog.md reads its sections by lines and markers, not as Markdown. Older files have only the headings. */
function readContent(content: string): { criteria: string[]; body: string } {
  const criteria: string[] = [];
  const body: string[] = [];
  let isCriteria = false;
  let isProse = false;
  let isFenced = false;
  let mayContinue = false;

  for (const line of content.split("\n").map((each) => each.trimEnd())) {
    const [marker, boxes, edge] = MARKER.exec(collapseSpaces(line)) ?? [];
    if (marker) {
      isCriteria = edge === "BEGIN" && boxes !== undefined;
      isProse = edge === "BEGIN" && boxes === undefined;
      isFenced = false;
      continue;
    }

    if (/^\s*(```|~~~)/.test(line)) isFenced = !isFenced;
    const isHeading = !isProse && !isFenced && /^##\s/.test(line);
    if (isHeading) isCriteria = CRITERIA.test(collapseSpaces(line));

    const criterion =
      isCriteria && !isFenced
        ? CRITERION.exec(collapseSpaces(stripVTControlCharacters(line)))?.[1]
        : undefined;
    const continues: boolean = mayContinue && /^\s+\S/.test(line);
    if (criterion) criteria.push(criterion);
    else if (continues) criteria.push(collapseSpaces(`${criteria.pop()} ${line}`));
    else if (!(isHeading && isCriteria) && (line !== "" || body.at(-1) !== "" || isFenced)) body.push(line);
    mayContinue = Boolean(criterion) || continues;
  }
  return { criteria, body: body.join("\n").trim() };
}
