import { type Standing, standingOf } from "../../../commands/job/rows.ts";
import type { LabelRecords } from "../../../flows/labels/records.ts";
import { neededStages } from "../../../flows/stages/definition/definition.ts";
import { outlineOf } from "../../../flows/stages/definition/outline.ts";
import { readDefinition } from "../../../flows/stages/definition/read.ts";
import { STAGES_FLOW, stagesOptions } from "../../../flows/stages/options.ts";
import { statusOfRoot } from "../../../flows/stages/status.ts";
import { agentNames } from "../../../jobs/agent/agents.ts";
import { type RootRow, readRoot } from "../../../jobs/records/root.ts";
import { Refusal } from "../../../store/refusal.ts";
import type { Scope } from "../query.ts";
import { type GraphLayout, layOutStages } from "./graph-layout.ts";

export interface Stage {
  name: string;
  needs: string[];
  /** Null for a stage that runs a command. */
  agent: string | null;
  /** The agent's title, or the command. */
  work: string;
  state: Standing | "defined";
  job: string | null;
}

export interface Stages {
  stages: Stage[];
  layout: GraphLayout | null;
  /** The branch that holds the code of all stages. */
  branch?: string;
  /** Why the stages cannot be read. */
  fault?: string;
}

/** The stages of the label's latest run, or else of its file. Null if it has neither. */
export function stagesOf(records: LabelRecords, scope: Scope): Stages | null {
  const root = records.roots.findLast(({ flow }) => flow === STAGES_FLOW);
  try {
    if (root) return stagesOfRun(root, records, scope);
    return records.definition ? stagesOfFile(records.definition.file, scope) : null;
  } catch (error) {
    if (error instanceof Refusal) return { stages: [], layout: null, fault: error.message };
    throw error;
  }
}

function stagesOfRun(row: RootRow, records: LabelRecords, { desk }: Scope): Stages {
  const root = readRoot(desk, row.id);
  const status = statusOfRoot(desk, root);
  const jobs = new Map(records.jobs.map((job) => [job.id, job]));

  const stages = stagesOptions(root).stages.map((stage, index): Stage => {
    const job = jobs.get(status.stages[index]?.job ?? "");
    return {
      ...workOf(stage),
      needs: neededStages(stage),
      state: job ? standingOf(desk, job, row) : "waiting",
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
    (stage): Stage => ({ ...workOf(stage), needs: stage.needs, state: "defined", job: null }),
  );
  return { stages, layout: layOutStages(stages) };
}

function workOf(stage: { name: string; agent?: string; title?: string; run?: string }) {
  return { name: stage.name, agent: stage.agent ?? null, work: stage.run ?? stage.title ?? "" };
}
