import { extname } from "node:path";
import { type Fault, fieldNamed, type TaskList } from "./entry.ts";
import { readMarkdown } from "./markdown.ts";
import { nestingFault } from "./markdown-blocks.ts";
import { readYaml } from "./yaml.ts";

export const LIST_BYTES = 512 * 1024;
const MOST_TASKS = 2000;
const MOST_LINES = 10_000;

export type Format = "markdown" | "yaml";

export function formatOfName(file: string): Format | undefined {
  if (/^\.ya?ml$/i.test(extname(file))) return "yaml";
  return /^\.(md|markdown)$/i.test(extname(file)) ? "markdown" : undefined;
}

/** Reads a list of tasks. Where the file's name does not tell its format, the first line does. */
export function readTaskList(file: string, saved: string): TaskList {
  const text = saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const refused = (line: number, message: string): TaskList => ({ entries: [], faults: [{ line, message }] });

  const lines = text.split("\n");
  const excess = excessOf(lines);
  if (excess) return refused(excess.line, excess.message);

  const marker = lines.findIndex((line) => line.startsWith("<<<<<<< "));
  if (marker >= 0) return refused(marker + 1, "The file holds Git conflict markers.");

  const tooMany = `A file holds at most ${MOST_TASKS} tasks. Split it.`;
  const list = (formatOfName(file) ?? formatOfLines(lines)) === "yaml" ? readYaml(text) : readMarkdown(text);
  const surplus = list.entries[MOST_TASKS];
  if (surplus) return refused(surplus.line, tooMany);

  if (list.entries.length > 0 || list.faults.length > 0) return list;
  return refused(1, "The file lists no task. Write one on each line: `- [ ] title`, or in YAML `- title`.");
}

/** What would make the text too slow to parse. */
export function excessOf(lines: string[]): Fault | undefined {
  if (lines.length <= MOST_LINES + 1) return nestingFault(lines);
  return { line: MOST_LINES + 1, message: `A file holds at most ${MOST_LINES} lines. Split it.` };
}

function formatOfLines(lines: string[]): Format {
  const first = lines.find((line) => !/^\s*(#|---|$)/.test(line)) ?? "";
  const key = /^\s*-\s+(?:\{\s*)?(\w+):/.exec(first)?.[1] ?? "";
  return /^tasks:/i.test(first) || fieldNamed(key) ? "yaml" : "markdown";
}
