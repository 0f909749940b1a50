import * as v from "valibot";
import { readOptions } from "../../../engine/flow.ts";
import type { Run, RunRow } from "../../../engine/records/run.ts";
import { AgentChoiceSchema } from "../../../integrations/jev/flow.ts";

const text = v.optional(v.string());
const texts = v.array(v.string());

const PlannedStageSchema = v.object({
  name: v.string(),
  /** Its job's key. It lasts for as long as `fingerprint` stays the same. */
  key: v.string(),
  fingerprint: v.string(),
  agent: text,
  /** Stands in for `agent`, and is no part of the fingerprint. */
  choice: v.optional(AgentChoiceSchema),
  title: text,
  run: text,
  variables: v.optional(v.record(v.string(), v.string())),
  from: v.array(v.union([v.object({ stage: v.string() }), v.object({ file: v.string(), text: v.string() })])),
  type: v.string(),
  priority: v.number(),
  timeout: text,
  retry: v.number(),
  approve: v.boolean(),
});

const CodePolicySchema = v.object({ target: v.string(), checks: texts, allow: texts, protect: texts });

const StagesSchema = v.object({
  /** As `workflow run` takes it. Absent for a definition that a program made. */
  file: text,
  /** Those that were given, for when the workflow is run again by its label. */
  inputs: v.optional(v.record(v.string(), v.string())),
  /** Counts the plans that this run has had. */
  revision: v.number(),
  /** Where the workflow was started. */
  folder: v.string(),
  /** The repository's commit, if there is one. */
  start: text,
  /** Present if a stage writes code, or may. */
  code: v.optional(CodePolicySchema),
  /** Each comes after all that it needs. */
  stages: v.array(PlannedStageSchema),
});

export type PlannedStage = v.InferOutput<typeof PlannedStageSchema>;
export type CodePolicy = v.InferOutput<typeof CodePolicySchema>;
export type StagesOptions = v.InferOutput<typeof StagesSchema>;

export const STAGES_FLOW = "stages";
/** The `question` of a run that `reset` made and nobody has started. */
export const UNSTARTED = "start";

export function stagesOptions(run: Run): StagesOptions {
  return readOptions(run, StagesSchema);
}

export function writesCode(stage: Pick<PlannedStage, "type">): boolean {
  return stage.type === "code";
}

/** Any other agent but a reviewer may write too, and then its work flows on as code. */
export function mayWriteCode(stage: Pick<PlannedStage, "type" | "run">): boolean {
  return stage.run === undefined && !writesCode(stage) && stage.type !== "review";
}

export function agentAction(stage: Pick<PlannedStage, "type">): "implement" | "review" | "ask" {
  if (writesCode(stage)) return "implement";
  return stage.type === "review" ? "review" : "ask";
}

/** The names of the stages whose results `stage` takes. */
export function neededStages(stage: Pick<PlannedStage, "from">): string[] {
  return stage.from.flatMap((source) => ("stage" in source ? [source.stage] : []));
}

/** The names of the stages that `isFirst` picks, and of all that follow them. */
export function withFollowers(
  stages: PlannedStage[],
  isFirst: (stage: PlannedStage) => boolean,
): Set<string> {
  const names = new Set<string>();
  for (const stage of stages) {
    if (isFirst(stage) || neededStages(stage).some((name) => names.has(name))) names.add(stage.name);
  }
  return names;
}

/** All of `runs`, which are oldest first, but those that a workflow's reset has left behind. */
export function currentRuns(runs: RunRow[]): RunRow[] {
  const staged = runs.filter(({ flow }) => flow === STAGES_FLOW);
  const latest = new Map(staged.map(({ workflow, id }) => [workflow, id]));
  return runs.filter(({ flow, workflow, id }) => flow !== STAGES_FLOW || latest.get(workflow) === id);
}
