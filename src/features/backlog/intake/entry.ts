import { Refusal } from "../../../base/refusal.ts";
import { cut } from "../../../base/wording.ts";
import { faultLines } from "../../../store/yaml/faults.ts";
import { squeezed } from "../../../store/yaml/spelling.ts";

export const MOST_TASKS = 2000;
const LONGEST_QUOTE = 80;

/** One task as a list gives it. */
export interface ListEntry {
  /** Set where the list is a folder. */
  file?: string;
  line: number;
  title: string;
  /** With its number and marks, which a task keeps if its list was read as a plain checklist. */
  typedTitle?: string;
  /** The item under which it is indented, and of which a plain checklist makes it a criterion. */
  within?: ListEntry;
  id?: string;
  body?: string;
  criteria: string[];
  /** Each is an id, a title, or several of them parted by commas. */
  needs: { text: string; line: number }[];
  /** What the list's order puts first. One that does not become a task hands on what it comes after. */
  after?: ListEntry[];
  isTicked: boolean;
  isOptional?: boolean;
  /** Why an entry that is not ticked does not become a task. A group is done by its sub-tasks. */
  leftOut?: "cancelled" | "group" | "checkpoint";
  /** Why it must not start yet. */
  blocker?: string;
}

export interface ListFault {
  file?: string;
  line: number;
  message: string;
}

export interface TaskList {
  entries: ListEntry[];
  faults: ListFault[];
  /** What was passed over or had to be interpreted, which the user is told. */
  notes?: ListFault[];
  /** Ids are `numbers` if an edit may shift them, and `fixed` if they alone tell tasks apart. */
  ids?: "numbers" | "fixed";
  /** Which of the lists in one file this is. */
  tag?: string;
}

export function refusedList(line: number, message: string): TaskList {
  return { entries: [], faults: [{ line, message }] };
}

export function isOpenEntry({ isTicked, leftOut }: ListEntry): boolean {
  return !isTicked && leftOut === undefined;
}

export function paragraphs(...texts: (string | false | undefined)[]): string | undefined {
  return texts.filter(Boolean).join("\n\n") || undefined;
}

export function describeFault(list: string, { file = list, line, message }: ListFault): string {
  return `${file}:${line}: ${message}`;
}

const FIELDS = {
  title: ["title", "name", "task", "goal"],
  id: ["id"],
  body: ["body", "description", "details", "notes"],
  criteria: ["done when", "criteria", "criterion", "acceptance", "acceptance criteria"],
  needs: ["depends on", "depends", "dependencies", "deps", "needs", "after"],
  done: ["done"],
};

export type FieldName = keyof typeof FIELDS;

const FIELD_OF = new Map(
  Object.entries(FIELDS).flatMap(([name, keys]) => keys.map((key) => [squeezed(key), name as FieldName])),
);

export function fieldNamed(key: string): FieldName | undefined {
  return FIELD_OF.get(squeezed(key));
}

export function collapseSpaces(text: string): string {
  return text.replace(/[\p{Cc}\s]+/gu, " ").trim();
}

export function quoteExcerpt(text: string): string {
  return JSON.stringify(cut(text, LONGEST_QUOTE));
}

export function describeFaults(file: string, faults: ListFault[]): string {
  const inOrder = faults.toSorted((a, b) => (a.file ?? "").localeCompare(b.file ?? "") || a.line - b.line);
  const lines = faultLines(inOrder, (fault) => describeFault(file, fault));
  return [`${file} has ${faults.length === 1 ? "a fault" : `${faults.length} faults`}:`, ...lines].join("\n");
}

export function requireNoFaults(file: string, faults: ListFault[]): void {
  if (faults.length === 0) return;
  throw new Refusal("invalid-task-list", describeFaults(file, faults), {
    hint: "No task was added. Correct the file and repeat the command.",
  });
}
