import { UsageError } from "../../../base/refusal.ts";
import type { Path } from "../../../base/schema.ts";
import type { WorkflowDraft } from "./draft.ts";
import { describeSize, LIMITS, quoteShort, type WorkflowFault } from "./faults.ts";
import { INPUT_NAME, inputVariable } from "./schema.ts";

const PLACEHOLDER = /\$\{\{\s*inputs\.([\w-]+)\s*\}\}/g;
const VARIABLE = /\bINPUT_\w+/g;

/** The values of `--input name=value`. */
export function parseInputs(assignments: string[]): Record<string, string> {
  const values = new Map<string, string>();
  for (const assignment of assignments) {
    const name = assignment.slice(0, Math.max(0, assignment.indexOf("=")));
    if (name === "") throw new UsageError(`--input takes name=value, not ${quoteShort(assignment)}.`);
    if (values.has(name)) throw new UsageError(`--input ${quoteShort(name)} is given twice.`);
    values.set(name, assignment.slice(name.length + 1));
  }
  return Object.fromEntries(values);
}

/**
 * The value of each input. A workflow that declares none takes those that its stages mention.
 * Without `given`, an input that has no default is left as its placeholder.
 */
export function resolveInputs(
  draft: WorkflowDraft,
  given: Record<string, string> | undefined,
  faults: WorkflowFault[],
): Map<string, string> {
  const used = usedInputs(draft, faults);
  const known = [...(draft.inputs ?? used).keys()];
  const values = new Map<string, string>();

  for (const [name, value] of acceptedInputs(draft, known, given ?? {}, faults)) values.set(name, value);

  for (const name of known) {
    const value =
      values.get(name) ?? draft.inputs?.get(name) ?? (given ? undefined : `\${{ inputs.${name} }}`);
    if (value !== undefined) values.set(name, value);
    else {
      const path = draft.inputs ? ["inputs", name] : used.get(name);
      faults.push({
        path,
        message: `The input ${quoteShort(name)} has no value.`,
        advice: `Give --input ${name}=…`,
      });
    }
  }

  checkVariables(values, draft, faults);
  return values;
}

/** Values are put in once, so a value that looks like a placeholder stays as it is. */
export function fillTitle(title: string, values: Map<string, string>): string {
  return title.replace(PLACEHOLDER, (placeholder, name: string) => values.get(name) ?? placeholder);
}

/** The length that `fillTitle` would give, without making the text. */
export function filledLength(title: string, values: Map<string, string>): number {
  return placeholdersIn(title).reduce(
    (length, name) => length + (values.get(name)?.length ?? 0),
    title.length,
  );
}

function placeholdersIn(text: string): string[] {
  return Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => name);
}

/** Where each input is first used. */
function usedInputs({ stages, inputs }: WorkflowDraft, faults: WorkflowFault[]): Map<string, Path> {
  const used = new Map<string, Path>();
  const known = [...(inputs?.keys() ?? [])];

  for (const { title = "", run = "", path } of stages) {
    for (const name of new Set(placeholdersIn(title))) {
      if (!used.has(name)) used.set(name, [...path, "title"]);
      if (!inputs || inputs.has(name)) continue;
      faults.push({
        path: [...path, "title"],
        message: `Unknown input ${quoteShort(name)}.`,
        unmatched: { name, known },
        advice: "Declare it under `inputs`.",
      });
    }
    for (const name of new Set(placeholdersIn(run))) {
      if (!used.has(name)) used.set(name, [...path, "run"]);
      faults.push({
        path: [...path, "run"],
        message: "An input is never pasted into a command, where it would become shell text.",
        advice: `Write "$${inputVariable(name)}", with the quotes.`,
      });
    }
  }
  return used;
}

function acceptedInputs(
  draft: WorkflowDraft,
  known: string[],
  given: Record<string, string>,
  faults: WorkflowFault[],
): [string, string][] {
  const names = new Set(known);
  const variables = new Set(
    draft.inputs ? [] : draft.stages.flatMap(({ run }) => run?.match(VARIABLE) ?? []),
  );

  return Object.entries(given).filter(([name]) => {
    if (names.has(name) || (INPUT_NAME.test(name) && variables.has(inputVariable(name)))) return true;
    faults.push({
      message: `The workflow has no input ${quoteShort(name)}.`,
      unmatched: { name, known },
      advice: "Declare it under `inputs`, or leave it out.",
    });
    return false;
  });
}

/** Each input must be fit to be an environment variable of its own. */
function checkVariables(values: Map<string, string>, draft: WorkflowDraft, faults: WorkflowFault[]): void {
  const owners = new Map<string, string>();
  for (const [name, value] of values) {
    const object = (message: string, advice?: string): void => {
      const path = draft.inputs ? ["inputs", name] : undefined;
      faults.push({ path, message: `The input ${quoteShort(name)} ${message}.`, advice });
    };

    const variable = inputVariable(name);
    const owner = owners.get(variable);
    if (owner !== undefined) object(`and ${quoteShort(owner)} would both be $${variable}`, "Rename one.");
    owners.set(variable, name);

    if (value.includes("\0")) object("holds a NUL character");
    if (Buffer.byteLength(value) > LIMITS.inputBytes) {
      object(
        `is over the limit of ${describeSize(LIMITS.inputBytes)}`,
        "Put the text in a file, and name that in `from`.",
      );
    }
  }
}
