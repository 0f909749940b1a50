import { dirname, extname, relative, resolve } from "node:path";
import * as jsYaml from "js-yaml";
import { isMapping } from "../../../base/collections.ts";
import type { Path } from "../../../base/schema.ts";
import { noSuch } from "../../../desk/missing.ts";
import { tryStat } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { countingValues, TooManyValues } from "../../../store/yaml/document.ts";
import { misreadings, syntaxFault, type YamlFault } from "../../../store/yaml/faults.ts";
import { Lines } from "../../../store/yaml/lines.ts";
import { numberOf, strayKeys, truthOf, withKeysRespelled } from "../../../store/yaml/spelling.ts";
import { examine } from "./examine.ts";
import { LIMITS, quoteShort, refusalFor, type WorkflowFault } from "./faults.ts";
import { namesToSuggest, readBoundedText } from "./files.ts";
import { type Definition, WorkflowSchema } from "./schema.ts";

const ENDINGS = [".yaml", ".yml"];

const { types } = jsYaml as unknown as { types: Record<"null" | "merge", jsYaml.Type> };

// Every scalar stays as it was typed, so `name: 007` and `run: true` are text. `<<: *defaults` works.
const AS_TYPED = jsYaml.FAILSAFE_SCHEMA.extend({ implicit: [types.null, types.merge] });

/** Enough for every stage to take all its fields from defaults. */
const MOST_MERGED_KEYS = LIMITS.stages * 12;

interface ReadOptions {
  cwd: string;
  desk: Store | undefined;
  /** The names that a stage's `agent` may have. */
  agents: string[];
  /** Undefined where nothing is to run, so that no input needs a value yet. */
  inputs: Record<string, string> | undefined;
}

/** Throws one refusal with every fault and its line. */
export function readDefinition(fileOrName: string, options: ReadOptions): Definition {
  const file = locate(fileOrName, options);
  const nearby = relative(options.cwd, file);
  const shown = nearby.startsWith("..") ? file : nearby;
  const refusal = (faults: WorkflowFault[]): Error =>
    refusalFor(shown, faults, ({ line, path }) => {
      if (line !== undefined) return `${shown}:${line}`;
      return path ? `${shown}, ${spell(path)}` : "--input";
    });

  const reading = readBoundedText(file, LIMITS.workflowBytes) ?? { flaw: "The file is gone." };
  if ("flaw" in reading) throw refusal([{ line: 1, message: reading.flaw }]);

  const { text, parsed } = parseSpelled(reading.text.replace(/\r\n?/g, "\n"));
  if (!parsed.isYaml) throw refusal(parsed.faults);

  const { definition, faults } = examine(parsed.workflow, { ...options, file, folder: dirname(file) });
  if (definition && parsed.faults.length === 0 && !parsed.repeatsKeys) return definition;

  const lines = new Lines(text);
  const repeats: WorkflowFault[] = (parsed.repeatsKeys ? lines.repeatedKeys() : []).map(({ line, key }) => ({
    line,
    message: `Duplicate key ${quoteShort(key)}.`,
  }));
  if (parsed.repeatsKeys && repeats.length === 0) repeats.push({ path: [], message: "A key comes twice." });

  const located = [...parsed.faults, ...repeats, ...faults].map((fault) => ({
    ...fault,
    line: fault.path ? lines.of(fault.path) : fault.line,
  }));
  throw refusal(located.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)));
}

/** The keys under a respelled one are seen only in the next round. */
function parseSpelled(text: string): { text: string; parsed: ParsedWorkflow } {
  const parsed = parseWorkflow(text);
  const respelled = withKeysRespelled(text, strayKeys(WorkflowSchema, parsed.workflow));
  return respelled === text ? { text, parsed } : parseSpelled(respelled);
}

/** The same for a workflow that a program made. Its files are relative to `cwd`. */
export function checkDefinition(workflow: unknown, options: ReadOptions): Definition {
  const { definition, faults } = examine(workflow, { ...options, folder: options.cwd });
  if (definition) return definition;
  throw refusalFor("The workflow", faults, ({ path }) => (path ? spell(path) : "inputs"));
}

function spell(path: Path): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps.join("").slice(1) || "workflow";
}

type SearchPlace = Pick<ReadOptions, "cwd" | "desk">;

function foldersOf({ cwd, desk }: SearchPlace): string[] {
  return [...(desk ? [desk.path("workflows")] : []), resolve(cwd, "workflows"), cwd];
}

export function findWorkflowFile(fileOrName: string, { cwd, desk }: SearchPlace): string | undefined {
  const folders = foldersOf({ cwd, desk });
  const asFile = resolve(cwd, fileOrName);
  const asName = folders.flatMap((folder) => ENDINGS.map((ending) => resolve(folder, fileOrName + ending)));
  return (extname(fileOrName) ? [asFile, ...asName] : [...asName, asFile]).find((path) =>
    tryStat(path)?.isFile(),
  );
}

function locate(fileOrName: string, { cwd, desk }: SearchPlace): string {
  const found = findWorkflowFile(fileOrName, { cwd, desk });
  if (found) return found;

  const known = foldersOf({ cwd, desk })
    .flatMap(namesToSuggest)
    .filter((name) => ENDINGS.includes(extname(name)));
  throw noSuch(
    "workflow file",
    fileOrName,
    extname(fileOrName) ? namesToSuggest(cwd) : known.map((name) => name.slice(0, name.lastIndexOf("."))),
    "Give the path of a YAML file, or the name of one in workflows/, in the Desk or here.",
  );
}

interface ParsedWorkflow {
  /** False if the text was not read as YAML, so that nothing more can be said of it. */
  isYaml: boolean;
  workflow?: unknown;
  repeatsKeys?: boolean;
  faults: WorkflowFault[];
}

export function parseWorkflow(text: string, repeatsKeys = false): ParsedWorkflow {
  const misread: YamlFault[] = [];
  const listener = countingValues(LIMITS.values, misreadings(text, misread));
  const options = { schema: AS_TYPED, json: repeatsKeys, listener, maxTotalMergeKeys: MOST_MERGED_KEYS };

  try {
    const documents = jsYaml.loadAll(text, null, options);
    const faults: WorkflowFault[] = misread;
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
