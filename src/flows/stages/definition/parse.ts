import * as jsYaml from "js-yaml";
import { isMapping } from "../../../store/decode.ts";
import type { Fault } from "./fault.ts";

const { types } = jsYaml as unknown as { types: Record<"null" | "merge", jsYaml.Type> };

// Every scalar stays as it was typed, so `name: 007` and `run: true` are text. `<<: *defaults` works.
const AS_TYPED = jsYaml.FAILSAFE_SCHEMA.extend({ implicit: [types.null, types.merge] });

const TRUTHS = new Map([
  ["true", true],
  ["yes", true],
  ["on", true],
  ["false", false],
  ["no", false],
  ["off", false],
]);

export interface Parsed {
  /** False if the text is not YAML, so that nothing more can be said of it. */
  isYaml: boolean;
  workflow?: unknown;
  repeatsKeys?: boolean;
  faults: Fault[];
}

export function parseWorkflow(text: string, repeatsKeys = false): Parsed {
  const faults: Fault[] = [];

  // YAML takes a leading `!` for a tag and drops it, which would turn `! grep …` into its opposite.
  function listener(event: string, state: jsYaml.State): void {
    if (event !== "close" || (state as { tag?: string }).tag !== "!") return;
    const line = lineAt(state);
    if (faults.at(-1)?.line !== line)
      faults.push({ line, message: "A value that starts with `!` must be in quotes." });
  }

  try {
    const documents = jsYaml.loadAll(text, null, { schema: AS_TYPED, json: repeatsKeys, listener });
    const [workflow, ...more] = documents.filter((document) => document !== null);
    if (more.length > 0)
      faults.push({ path: [], message: "The file holds several documents, parted by `---`. Keep one." });

    restoreTypes(workflow);
    return { isYaml: true, workflow, repeatsKeys, faults };
  } catch (error) {
    if (!(error instanceof jsYaml.YAMLException)) throw error;
    if (error.reason === "duplicated mapping key") return parseWorkflow(text, true);
    return { isYaml: false, faults: [syntaxFault(text, error)] };
  }
}

/** The line of the value that was just read. The parser may have gone on over the blank space after it. */
function lineAt({ input, position, line }: jsYaml.State): number {
  let passed = 0;
  for (let at = position - 1; /\s/.test(input[at] ?? ""); at--) if (input[at] === "\n") passed++;
  return line + 1 - passed;
}

function syntaxFault(text: string, { reason, mark }: jsYaml.YAMLException): Fault {
  const lines = text.split("\n");
  const marker = lines.findIndex((line) => line.startsWith("<<<<<<< "));
  if (marker >= 0) return { line: marker + 1, message: "The file holds Git conflict markers." };

  const odd = lines.findIndex((line) => /^[ -]*(\w+:)?\u00a0/.test(line));
  if (odd >= 0)
    return { line: odd + 1, message: "A no-break space stands where YAML needs an ordinary one." };

  const line = Math.min((mark?.line ?? 0) + 1, lines.length);
  const wantsQuotes = /\$\{|: .*: |: [!*]/.test(lines[line - 1] ?? "");
  return {
    line,
    message: `This is not valid YAML: ${reason}.`,
    advice: wantsQuotes ? "Put text that holds `: ` or braces, or starts with a sign, in quotes." : undefined,
  };
}

/** The few fields that are not text. What does not fit stays text, for the schema to object to. */
function restoreTypes(workflow: unknown): void {
  if (!isMapping(workflow) || !Array.isArray(workflow.stages)) return;

  for (const stage of workflow.stages.filter(isMapping)) {
    for (const key of ["priority", "retry"]) {
      const value = stage[key];
      if (typeof value === "string" && /^\+?\d+(\.0+)?$/.test(value)) stage[key] = Number(value);
    }
    if (typeof stage.approve === "string")
      stage.approve = TRUTHS.get(stage.approve.toLowerCase()) ?? stage.approve;
  }
}
