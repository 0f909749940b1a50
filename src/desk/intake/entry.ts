import { cut } from "../../store/cut.ts";
import { Refusal } from "../../store/refusal.ts";
import { faultLines } from "../../store/yaml/faults.ts";
import { squeezed } from "../../store/yaml/keys.ts";

const LONGEST_QUOTE = 80;

/** One task as a list gives it. */
export interface Entry {
  line: number;
  title: string;
  id?: string;
  body?: string;
  criteria: string[];
  /** Each is an id, a title, or several of them parted by commas. */
  needs: { text: string; line: number }[];
  isTicked: boolean;
}

export interface Fault {
  line: number;
  message: string;
}

export interface TaskList {
  entries: Entry[];
  faults: Fault[];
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

export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\s]+/gu, " ").trim();
}

export function quote(text: string): string {
  return JSON.stringify(cut(text, LONGEST_QUOTE));
}

export function describeFaults(file: string, faults: Fault[]): string {
  const inOrder = faults.toSorted((a, b) => a.line - b.line);
  const lines = faultLines(inOrder, ({ line, message }) => `${file}:${line}: ${message}`);
  return [`${file} has ${faults.length === 1 ? "a fault" : `${faults.length} faults`}:`, ...lines].join("\n");
}

export function requireNoFaults(file: string, faults: Fault[]): void {
  if (faults.length === 0) return;
  throw new Refusal("invalid-task-list", describeFaults(file, faults), {
    hint: "No task was added. Correct the file and repeat the command.",
  });
}
