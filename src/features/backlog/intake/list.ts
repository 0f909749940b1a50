import { extname } from "node:path";
import { isBacklogTask, readBacklogMd } from "./backlog-md.ts";
import { fieldNamed, type ListFault, MOST_TASKS, refusedList, type TaskList } from "./entry.ts";
import { isKiro, readKiro } from "./kiro.ts";
import { type Checklist, nestingFault, parseChecklist, readChecklist } from "./markdown.ts";
import { isSpecKit, readSpecKit } from "./spec-kit.ts";
import { readTaskMaster } from "./task-master.ts";
import { readYaml } from "./yaml.ts";

export const LIST_BYTES = 512 * 1024;
/** JSON is quick to parse, and task-master keeps every tag's history in the one file. */
export const JSON_BYTES = 8 * 1024 * 1024;
const MOST_LINES = 10_000;

type Format = "markdown" | "yaml" | "json";

interface Given {
  file: string;
  text: string;
  tag?: string;
  checklist(): Checklist;
}

interface Reader {
  format: Format;
  accepts?(given: Given): boolean;
  read(given: Given): TaskList;
}

/** The first that accepts a file reads it. */
const READERS: Reader[] = [
  { format: "json", read: ({ text, tag }) => readTaskMaster(text, tag) },
  { format: "yaml", read: ({ text }) => readYaml(text) },
  {
    format: "markdown",
    accepts: ({ text }) => isBacklogTask(text),
    read: ({ text }) => readBacklogMd([{ text }]),
  },
  {
    format: "markdown",
    accepts: ({ checklist }) => isSpecKit(checklist()),
    read: ({ checklist, file }) => readSpecKit(checklist(), file),
  },
  {
    format: "markdown",
    accepts: ({ checklist }) => isKiro(checklist()),
    read: ({ checklist, file }) => readKiro(checklist(), file),
  },
  { format: "markdown", read: ({ checklist }) => readChecklist(checklist()) },
];

const NOT_UNDERSTOOD =
  "The file lists no task in a form that is read: a Markdown checklist (`- [ ] title`), a YAML list (`- title`), or what spec-kit, Kiro, task-master or Backlog.md write.";

export function formatOfName(file: string): Format | undefined {
  if (/^\.ya?ml$/i.test(extname(file))) return "yaml";
  if (/^\.json$/i.test(extname(file))) return "json";
  return /^\.(md|markdown)$/i.test(extname(file)) ? "markdown" : undefined;
}

export function withPlainLines(saved: string): string {
  return saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** Reads a list of tasks. Where the file's name does not tell its format, the first line does. */
export function readTaskList(file: string, saved: string, tag?: string): TaskList {
  const text = withPlainLines(saved);
  const lines = text.split("\n");
  const format = formatOfName(file) ?? formatOfLines(lines);
  if (tag !== undefined && format !== "json")
    return refusedList(1, "Only task-master's JSON has tags. Drop --tag.");

  const flaw = (format === "json" ? undefined : excessOf(lines)) ?? conflictIn(lines);
  if (flaw) return refusedList(flaw.line, flaw.message);

  let parsed: Checklist | undefined;
  function checklist(): Checklist {
    parsed ??= parseChecklist(text);
    return parsed;
  }

  const given = { file, text, tag, checklist };
  const list = READERS.find((each) => each.format === format && (each.accepts?.(given) ?? true))?.read(given);
  if (!list || list.entries.length + list.faults.length === 0) return refusedList(1, NOT_UNDERSTOOD);

  const surplus = list.entries[MOST_TASKS];
  return surplus ? refusedList(surplus.line, `A file holds at most ${MOST_TASKS} tasks. Split it.`) : list;
}

export function conflictIn(lines: string[]): ListFault | undefined {
  const marker = lines.findIndex((line) => line.startsWith("<<<<<<< "));
  return marker < 0 ? undefined : { line: marker + 1, message: "The file holds Git conflict markers." };
}

/** What would make the text too slow to parse. */
export function excessOf(lines: string[]): ListFault | undefined {
  if (lines.length <= MOST_LINES + 1) return nestingFault(lines);
  return { line: MOST_LINES + 1, message: `A file holds at most ${MOST_LINES} lines. Split it.` };
}

function formatOfLines(lines: string[]): Format {
  const first = lines.find((line) => !/^\s*(#|---|$)/.test(line)) ?? "";
  if (/^\s*(\{|\[\s*([{"]|$))/.test(first)) return "json";

  const key = /^\s*-\s+(?:\{\s*)?(\w+):/.exec(first)?.[1] ?? "";
  return /^tasks:/i.test(first) || fieldNamed(key) ? "yaml" : "markdown";
}
