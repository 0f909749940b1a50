import * as jsYaml from "js-yaml";
import { isMapping } from "../../../base/collections.ts";
import { countingValues, TooManyValues } from "../../../store/yaml/document.ts";
import { misreadings, syntaxFault, type YamlFault } from "../../../store/yaml/faults.ts";
import { numberOf, truthOf } from "../../../store/yaml/spelling.ts";
import type { Fault } from "./fault.ts";
import { LIMITS } from "./limits.ts";

const { types } = jsYaml as unknown as { types: Record<"null" | "merge", jsYaml.Type> };

// Every scalar stays as it was typed, so `name: 007` and `run: true` are text. `<<: *defaults` works.
const AS_TYPED = jsYaml.FAILSAFE_SCHEMA.extend({ implicit: [types.null, types.merge] });

/** Enough for every stage to take all its fields from defaults. */
const MOST_MERGED_KEYS = LIMITS.stages * 12;

export interface Parsed {
  /** False if the text was not read as YAML, so that nothing more can be said of it. */
  isYaml: boolean;
  workflow?: unknown;
  repeatsKeys?: boolean;
  faults: Fault[];
}

export function parseWorkflow(text: string, repeatsKeys = false): Parsed {
  const misread: YamlFault[] = [];
  const listener = countingValues(LIMITS.values, misreadings(text, misread));
  const options = { schema: AS_TYPED, json: repeatsKeys, listener, maxTotalMergeKeys: MOST_MERGED_KEYS };

  try {
    const documents = jsYaml.loadAll(text, null, options);
    const faults: Fault[] = misread;
    const [workflow, ...more] = documents.filter((document) => document !== null);
    if (more.length > 0)
      faults.push({ path: [], message: "The file holds several documents, parted by `---`. Keep one." });

    restoreTypes(workflow);
    return { isYaml: true, workflow, repeatsKeys, faults };
  } catch (error) {
    if (error instanceof TooManyValues)
      return { isYaml: false, faults: [{ line: 1, message: error.message }] };
    if (!(error instanceof jsYaml.YAMLException)) throw error;
    if (error.reason === "duplicated mapping key") return parseWorkflow(text, true);
    return { isYaml: false, faults: [syntaxFault(text, error)] };
  }
}

/** The few fields that are not text. What does not fit stays text, for the schema to object to. */
function restoreTypes(workflow: unknown): void {
  if (!isMapping(workflow) || !Array.isArray(workflow.stages)) return;

  for (const stage of workflow.stages.filter(isMapping)) {
    for (const key of ["priority", "retry"]) {
      const value = stage[key];
      if (typeof value === "string") stage[key] = numberOf(value) ?? value;
    }
    if (typeof stage.approve === "string") stage.approve = truthOf(stage.approve) ?? stage.approve;
  }
}
