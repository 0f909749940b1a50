import { nearest } from "../../../base/nearest.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { Path } from "../../../base/schema.ts";
import { faultLines } from "../../../store/yaml/faults.ts";
import { LIMITS } from "./limits.ts";

const LONGEST_QUOTE = 80;

export interface Fault {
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
export function areEnough(faults: Fault[]): boolean {
  return faults.length >= LIMITS.faults;
}

/** A user's text, short and on one line. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

/** One refusal for all faults, a line each. `place` says where a fault is. */
export function refusalFor(subject: string, faults: Fault[], place: (fault: Fault) => string): Refusal {
  const lines = faultLines(faults, (fault) => {
    const meant = fault.unmatched && nameMeant(fault.unmatched);
    const remedy = meant === undefined ? fault.advice : `Did you mean ${quote(meant)}?`;
    return `${place(fault)}: ${fault.message}${remedy ? ` ${remedy}` : ""}`;
  });
  const count =
    faults.length === 1 ? "a fault" : `${areEnough(faults) ? "at least " : ""}${faults.length} faults`;

  return new Refusal("invalid-workflow", [`${subject} has ${count}:`, ...lines].join("\n"), {
    hint: `Nothing was started. Correct ${faults.length === 1 ? "it" : "them"} and try again.`,
  });
}

function nameMeant({ name, known }: NonNullable<Fault["unmatched"]>): string | undefined {
  return name.length > LONGEST_QUOTE ? undefined : nearest(name, known);
}
