import { dirname, extname, relative, resolve } from "node:path";
import type { Path } from "../../../base/schema.ts";
import { noSuch } from "../../../desk/missing.ts";
import { tryStat } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { Lines } from "../../../store/yaml/lines.ts";
import { strayKeys, withKeysRespelled } from "../../../store/yaml/spelling.ts";
import type { Definition } from "./definition.ts";
import { examine } from "./examine.ts";
import { type Fault, quote, refusalFor } from "./fault.ts";
import { namesIn, readText } from "./files.ts";
import { LIMITS } from "./limits.ts";
import { type Parsed, parseWorkflow } from "./parse.ts";
import { WorkflowSchema } from "./schema.ts";

const ENDINGS = [".yaml", ".yml"];

export interface ReadOptions {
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
  const refusal = (faults: Fault[]): Error =>
    refusalFor(shown, faults, ({ line, path }) => {
      if (line !== undefined) return `${shown}:${line}`;
      return path ? `${shown}, ${spell(path)}` : "--input";
    });

  const reading = readText(file, LIMITS.workflowBytes) ?? { flaw: "The file is gone." };
  if ("flaw" in reading) throw refusal([{ line: 1, message: reading.flaw }]);

  const { text, parsed } = parseSpelled(reading.text.replace(/\r\n?/g, "\n"));
  if (!parsed.isYaml) throw refusal(parsed.faults);

  const { definition, faults } = examine(parsed.workflow, { ...options, file, folder: dirname(file) });
  if (definition && parsed.faults.length === 0 && !parsed.repeatsKeys) return definition;

  const lines = new Lines(text);
  const repeats: Fault[] = (parsed.repeatsKeys ? lines.repeatedKeys() : []).map(({ line, key }) => ({
    line,
    message: `Duplicate key ${quote(key)}.`,
  }));
  if (parsed.repeatsKeys && repeats.length === 0) repeats.push({ path: [], message: "A key comes twice." });

  const located = [...parsed.faults, ...repeats, ...faults].map((fault) => ({
    ...fault,
    line: fault.path ? lines.of(fault.path) : fault.line,
  }));
  throw refusal(located.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)));
}

/** The keys under a respelled one are seen only in the next round. */
function parseSpelled(text: string): { text: string; parsed: Parsed } {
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

type Whereabouts = Pick<ReadOptions, "cwd" | "desk">;

function foldersOf({ cwd, desk }: Whereabouts): string[] {
  return [...(desk ? [desk.path("workflows")] : []), resolve(cwd, "workflows"), cwd];
}

export function findWorkflowFile(fileOrName: string, { cwd, desk }: Whereabouts): string | undefined {
  const folders = foldersOf({ cwd, desk });
  const asFile = resolve(cwd, fileOrName);
  const asName = folders.flatMap((folder) => ENDINGS.map((ending) => resolve(folder, fileOrName + ending)));
  return (extname(fileOrName) ? [asFile, ...asName] : [...asName, asFile]).find((path) =>
    tryStat(path)?.isFile(),
  );
}

function locate(fileOrName: string, { cwd, desk }: Whereabouts): string {
  const found = findWorkflowFile(fileOrName, { cwd, desk });
  if (found) return found;

  const known = foldersOf({ cwd, desk })
    .flatMap(namesIn)
    .filter((name) => ENDINGS.includes(extname(name)));
  throw noSuch(
    "workflow file",
    fileOrName,
    extname(fileOrName) ? namesIn(cwd) : known.map((name) => name.slice(0, name.lastIndexOf("."))),
    "Give the path of a YAML file, or the name of one in workflows/, in the Desk or here.",
  );
}
