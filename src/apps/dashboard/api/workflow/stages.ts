import { Refusal } from "../../../../base/refusal.ts";
import { agentNames } from "../../../../engine/agent-jobs/agents.ts";
import { type RunRow, readRun } from "../../../../engine/records/run.ts";
import { isSetback, type Setback } from "../../../../engine/verdict.ts";
import { type JobStanding, toListedJob } from "../../../../features/history/rows.ts";
import { outlineOf } from "../../../../features/workflows/definition/outline.ts";
import { readDefinition } from "../../../../features/workflows/definition/read.ts";
import { neededStages, STAGES_FLOW, stagesOptions } from "../../../../features/workflows/flow/options.ts";
import type { LabelRecords } from "../../../../features/workflows/labels/records.ts";
import { statusOfRun } from "../../../../features/workflows/status.ts";
import type { Scope } from "../query.ts";
import { type GraphLayout, layOutStages } from "./graph-layout.ts";

export interface ShownStage {
  name: string;
  needs: string[];
  /** Null for a stage that runs a command. */
  agent: string | null;
  /** The agent's title, or the command. */
  work: string;
  state: JobStanding | Setback | "defined";
  job: string | null;
}

export interface Stages {
  stages: ShownStage[];
  layout: GraphLayout | null;
  /** The branch that holds the code of all stages. */
  branch?: string;
  /** Why the stages cannot be read. */
  fault?: string;
}

/** The stages of the label's latest run, or else of its file. Null if it has neither. */
export function stagesOf(records: LabelRecords, scope: Scope): Stages | null {
  const run = records.runs.findLast(({ flow }) => flow === STAGES_FLOW);
  try {
    if (run) return stagesOfRun(run, records, scope);
    return records.definition ? stagesOfFile(records.definition.file, scope) : null;
  } catch (error) {
    if (error instanceof Refusal) return { stages: [], layout: null, fault: error.message };
    throw error;
  }
}

function stagesOfRun(row: RunRow, records: LabelRecords, { desk, actions }: Scope): Stages {
  const run = readRun(desk, row.id);
  const status = statusOfRun(desk, run);
  const jobs = new Map(records.jobs.map((job) => [job.id, job]));

  const stages = stagesOptions(run).stages.map((stage, index): ShownStage => {
    const job = jobs.get(status.stages[index]?.job ?? "");
    const listed = job && toListedJob(desk, actions, job, row);
    return {
      ...workOf(stage),
      needs: neededStages(stage),
      state: isSetback(listed?.verdict) ? listed.verdict : (listed?.standing ?? "waiting"),
      job: job?.id ?? null,
    };
  });
  return { stages, layout: layOutStages(stages), branch: status.branch };
}

function stagesOfFile(file: string, { desk, context }: Scope): Stages {
  const agents = agentNames(desk, context.env);
  const definition = readDefinition(desk.path(file), {
    cwd: desk.path("."),
    desk,
    agents,
    inputs: undefined,
  });

  const stages = outlineOf(definition).stages.map(
    (stage): ShownStage => ({ ...workOf(stage), needs: stage.needs, state: "defined", job: null }),
  );
  return { stages, layout: layOutStages(stages) };
}

function workOf(stage: { name: string; agent?: string; title?: string; run?: string }) {
  return { name: stage.name, agent: stage.agent ?? null, work: stage.run ?? stage.title ?? "" };
}
