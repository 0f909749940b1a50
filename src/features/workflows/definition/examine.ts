import { basename, extname } from "node:path";
import { isMapping } from "../../../base/collections.ts";
import { labelFromName } from "../../../desk/journal/entries.ts";
import { draftOf } from "./draft.ts";
import { describeSize, LIMITS, type WorkflowFault } from "./faults.ts";
import { SourceFiles } from "./files.ts";
import { filledLength, fillTitle, resolveInputs } from "./inputs.ts";
import type { Definition, Stage } from "./schema.ts";
import { resolveStages } from "./stages.ts";

interface ExamineOptions {
  file?: string;
  /** Where the paths in `from` start. */
  folder: string;
  agents: string[];
  inputs?: Record<string, string>;
}

/** Finds every fault of a workflow's fields. There is a definition only if there is no fault. */
export function examine(
  workflow: unknown,
  options: ExamineOptions,
): { definition?: Definition; faults: WorkflowFault[] } {
  const excess = excessOf(workflow);
  if (excess) return { faults: [{ path: ["stages"], message: excess }] };

  const { file, folder, agents } = options;
  const faults: WorkflowFault[] = [];
  const draft = draftOf(workflow, faults);
  const values = resolveInputs(draft, options.inputs, faults);
  const stages = resolveStages(draft.stages, { agents, files: new SourceFiles(folder), faults });

  const name = labelFor(draft.name ?? (file && basename(file, extname(file))), faults);
  if (textLength(stages, values) > LIMITS.textBytes) {
    const message = `The stages' titles, commands and files come to more than ${describeSize(LIMITS.textBytes)}, the limit.`;
    faults.push({ path: ["stages"], message });
  }
  if (!name || faults.length > 0) return { faults };

  for (const stage of stages) stage.title &&= fillTitle(stage.title, values);
  const inputs = Object.fromEntries(values);
  return { definition: { name, description: draft.description, file, inputs, stages }, faults };
}

function labelFor(name: string | undefined, faults: WorkflowFault[]): string | undefined {
  const label = labelFromName(name ?? "");
  if (label) return label;

  const message =
    "A workflow needs a `name` of up to 64 Latin letters, digits and hyphens, which is its label.";
  faults.push({ path: ["name"], message });
  return undefined;
}

/** Asked first, so that an oversized workflow is refused before the work of checking it. */
function excessOf(workflow: unknown): string | undefined {
  const stages: unknown[] = isMapping(workflow) && Array.isArray(workflow.stages) ? workflow.stages : [];
  if (stages.length > LIMITS.stages)
    return `There are ${stages.length} stages, and the limit is ${LIMITS.stages}.`;

  let sources = 0;
  let written = 0;
  for (const { from, title, run } of stages.filter(isMapping)) {
    sources += Array.isArray(from) ? from.length : 1;
    for (const text of [title, run]) written += typeof text === "string" ? text.length : 0;
  }
  if (sources > LIMITS.sources)
    return `The stages take ${sources} sources, and the limit is ${LIMITS.sources}.`;
  if (written > LIMITS.textBytes)
    return `The stages' text is over the limit of ${describeSize(LIMITS.textBytes)}.`;
  return undefined;
}

function textLength(stages: Stage[], values: Map<string, string>): number {
  let length = 0;
  for (const { title = "", run = "", from } of stages) {
    length += filledLength(title, values) + run.length;
    for (const source of from) length += "text" in source ? source.text.length : 0;
  }
  return length;
}
