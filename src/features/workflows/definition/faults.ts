import { nearest } from "../../../base/nearest.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { Path } from "../../../base/schema.ts";
import { faultLines } from "../../../store/yaml/faults.ts";

const KB = 1024;
const MB = 1024 * KB;

export const LIMITS = {
  workflowBytes: 8 * MB,
  /** Keys and values together, counted while the file is read. */
  values: 1_500_000,
  /** Where the search for more faults ends. */
  faults: 10_000,
  stages: 50_000,
  /** All `from` entries together. Aliases can repeat a long list at no cost in the file. */
  sources: 500_000,
  /** One file that `from` names. */
  fileBytes: 2 * MB,
  /** All titles, commands and files, counted once for each stage that gets them. */
  textBytes: 256 * MB,
  /** Linux starts no program with a variable of more than 128 KB, and the same goes for a command. */
  inputBytes: 100 * KB,
  commandBytes: 100 * KB,
};

export function describeSize(bytes: number): string {
  return bytes >= MB ? `${bytes / MB} MB` : `${bytes / KB} KB`;
}

const LONGEST_QUOTE = 80;

export interface WorkflowFault {
  /** Where in the workflow it is. Absent for a fault of the command line. */
  path?: Path;
  line?: number;
  message: string;
  /** A name that matched nothing, and those that it could have been. */
  unmatched?: { name: string; known: readonly string[] };
  /** Said unless a near name was found. */
  advice?: string;
}

/** Looking on would only cost time and memory. */
export function areEnough(faults: WorkflowFault[]): boolean {
  return faults.length >= LIMITS.faults;
}

/** A user's text, short and on one line. */
export function quoteShort(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

/** One refusal for all faults, a line each. `place` says where a fault is. */
export function refusalFor(
  subject: string,
  faults: WorkflowFault[],
  place: (fault: WorkflowFault) => string,
): Refusal {
  const lines = faultLines(faults, (fault) => {
    const meant = fault.unmatched && nameMeant(fault.unmatched);
    const remedy = meant === undefined ? fault.advice : `Did you mean ${quoteShort(meant)}?`;
    return `${place(fault)}: ${fault.message}${remedy ? ` ${remedy}` : ""}`;
  });
  const count =
    faults.length === 1 ? "a fault" : `${areEnough(faults) ? "at least " : ""}${faults.length} faults`;

  return new Refusal("invalid-workflow", [`${subject} has ${count}:`, ...lines].join("\n"), {
    hint: `Nothing was started. Correct ${faults.length === 1 ? "it" : "them"} and try again.`,
  });
}

function nameMeant({ name, known }: NonNullable<WorkflowFault["unmatched"]>): string | undefined {
  return name.length > LONGEST_QUOTE ? undefined : nearest(name, known);
}
