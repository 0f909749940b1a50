import * as v from "valibot";
import { type Fields, isMapping } from "../../../base/collections.ts";
import type { Path } from "../../../base/schema.ts";
import { areEnough, quoteShort, type WorkflowFault } from "./faults.ts";
import { InputSchema, StageSchema, WorkflowSchema, type WrittenStage } from "./schema.ts";

/** A stage's sound fields, so that one bad value hides no other fault. */
export interface StageDraft extends Partial<WrittenStage> {
  path: Path;
  /** With the unsound ones. */
  written: Fields;
}

export interface WorkflowDraft {
  name?: string;
  description?: string;
  /** The default of each input, if any are declared. */
  inputs?: Map<string, string | undefined>;
  stages: StageDraft[];
}

type Entries = Record<string, v.GenericSchema>;
type Sound<Of extends Entries> = { [Key in keyof Of]?: v.InferOutput<Of[Key]> };

/** What other tools call our keys. */
const USUAL_KEYS = new Map([
  ["needs", "from"],
  ["depends_on", "from"],
  ["after", "from"],
  ["prompt", "title"],
  ["command", "run"],
  ["retries", "retry"],
  ["id", "name"],
  ["steps", "stages"],
  ["jobs", "stages"],
]);

const { stages: StagesSchema, inputs: InputsSchema } = WorkflowSchema.entries;

// Stages and inputs are gone through one by one below.
const TOP_LEVEL = {
  ...WorkflowSchema.entries,
  inputs: v.optional(v.custom<Fields>(isMapping, InputsSchema.wrapped.message)),
  stages: v.pipe(v.array(v.unknown(), StagesSchema.message), v.minLength(1, "must hold at least one stage")),
};

/** Holds each field to the schema, and keeps those that pass. */
export function draftOf(workflow: unknown, faults: WorkflowFault[]): WorkflowDraft {
  if (!isMapping(workflow)) {
    faults.push({ path: [], message: "A workflow is a set of fields, with a list under `stages`." });
    return { stages: [] };
  }

  const { name, description, inputs, stages = [] } = soundFields(TOP_LEVEL, workflow, [], faults);
  return {
    name,
    description,
    inputs: inputs && declaredInputs(inputs, faults),
    stages: stages.flatMap((written, index) => {
      const path = ["stages", index];
      if (isMapping(written))
        return { ...soundFields(StageSchema.entries, written, path, faults), path, written };

      faults.push({ path, message: "A stage is a set of fields, such as { name: test, run: npm test }." });
      return [];
    }),
  };
}

function declaredInputs(inputs: Fields, faults: WorkflowFault[]): WorkflowDraft["inputs"] {
  const { key, value } = InputsSchema.wrapped;
  const defaults = new Map<string, string | undefined>();

  for (const name of Object.keys(inputs)) {
    if (areEnough(faults)) break;

    const path = ["inputs", name];
    const written = inputs[name];
    soundValue(key, name, path, faults);
    const given = isMapping(written)
      ? soundFields(InputSchema.entries, written, path, faults).default
      : soundValue(value, written ?? null, path, faults);
    defaults.set(name, typeof given === "string" ? given : undefined);
  }
  return defaults;
}

function soundFields<Of extends Entries>(
  entries: Of,
  fields: Fields,
  at: Path,
  faults: WorkflowFault[],
): Sound<Of> {
  for (const key of Object.keys(fields)) {
    if (areEnough(faults)) break;
    if (!Object.hasOwn(entries, key)) faults.push(unknownKey(key, Object.keys(entries), at));
  }

  const sound: Fields = {};
  for (const [key, schema] of Object.entries(entries)) {
    // YAML reads `key:` with nothing after it as null.
    sound[key] = soundValue(schema, fields[key] ?? undefined, [...at, key], faults);
  }
  return sound as Sound<Of>;
}

function soundValue(schema: v.GenericSchema, value: unknown, path: Path, faults: WorkflowFault[]): unknown {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;

  const { message } = result.issues[0];
  const rule = message.startsWith("must ") ? message : "must be text";
  const objection = value === undefined ? "is missing" : `${rule}${insteadOf(value)}`;
  faults.push({ path, message: `${quoteShort(String(path.at(-1)))} ${objection}.` });
  return undefined;
}

function insteadOf(value: unknown): string {
  if (typeof value === "string") return value.trim() === "" ? "" : `, not ${quoteShort(value)}`;
  return typeof value === "number" || typeof value === "boolean" ? `, not ${value}` : "";
}

function unknownKey(key: string, known: string[], at: Path): WorkflowFault {
  const usual = USUAL_KEYS.get(key);
  return {
    path: [...at, key],
    message: `Unknown key ${quoteShort(key)}.`,
    unmatched: { name: usual && known.includes(usual) ? usual : key, known },
    advice: `The keys here are ${known.filter((name) => name !== "$schema").join(", ")}.`,
  };
}
