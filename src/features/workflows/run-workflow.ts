import { UsageError } from "../../base/refusal.ts";
import { requireLabel } from "../../desk/journal/entries.ts";
import { findRegistration, requireFitFor } from "../../desk/registered-agents.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { beginRun, driveRun } from "../../engine/drive-run.ts";
import { requireQueueIfOpen } from "../../engine/fleet.ts";
import { newRunId, readRun } from "../../engine/records/run.ts";
import { loadRules, RunPlan } from "../../engine/run-plan.ts";
import { readsIgnoredFile } from "../../integrations/jev/withheld.ts";
import type { Store } from "../../store/store.ts";
import { announceChoice } from "../run/start.ts";
import type { Definition } from "./definition/definition.ts";
import { withIdleRun } from "./idle-run.ts";
import { agentAction } from "./options.ts";
import { plannedRun, reviseRun } from "./revise.ts";
import { settingFor } from "./setting.ts";
import { staffStages } from "./staffing.ts";
import { statusOfRun, type WorkflowStatus } from "./status.ts";

export interface WorkflowOptions {
  /** By default the workflow's name. */
  label?: string;
  /** The most stages that run at once. */
  jobs?: number;
  repo?: string;
  detach?: boolean;
  /** Leaves the stages to the board's workers. */
  board?: boolean;
  /** In dollars. It stays with the run. */
  maxCost?: number;
  /** The values that `definition` was read with. */
  inputs?: Record<string, string>;
}

/** Starts a workflow, or continues the run that has its label. */
export async function runWorkflow(
  context: Context,
  desk: Store,
  definition: Definition,
  { label: given, jobs, repo, detach, board, maxCost, inputs }: WorkflowOptions = {},
): Promise<WorkflowStatus> {
  const label = requireLabel(given ?? definition.name);
  if (board && jobs !== undefined) {
    throw new UsageError("With --board, the workers decide how many stages run at once.", {
      hint: `deskmoot worker --jobs ${jobs}`,
    });
  }
  const agents = new Set(definition.stages.flatMap(({ agent }) => agent ?? []));
  if (!board) for (const agent of agents) requireAgent(desk, agent, context.env);

  const setting = await settingFor(desk, definition, repo, context);
  const project = setting.project ?? (setting.site && null);
  for (const stage of definition.stages) {
    const registration = stage.agent === undefined ? undefined : findRegistration(desk, stage.agent);
    if (registration) requireFitFor(registration, { action: agentAction(stage), project });
  }

  const isWithheld = () => readsIgnoredFile(context, definition.file);
  const held = await withIdleRun(desk, label, async (earlier) => {
    if (earlier) requireQueueIfOpen(context, desk, earlier.run);

    // On the board, a stage that names no agent goes to whichever worker claims it.
    const choices = board
      ? undefined
      : await staffStages(desk, { definition, earlier: earlier?.run, project, isWithheld }, context.env);
    for (const [name, choice] of choices ?? []) announceChoice(context, `Stage ${name}`, choice);

    const request = { definition, setting, label, jobs, board, maxCost, inputs, choices };
    if (!earlier) return beginRun(context, desk, plannedRun(newRunId(), request));
    const run = await reviseRun(desk, earlier.run, request);
    // A detached run has its jobs on record by the time this returns.
    if (!detach) return { run, lock: earlier.lock };
    const plan = new RunPlan(desk, run.id, await loadRules(context.registry, run));
    return { run: plan.advance(), lock: earlier.lock };
  });

  await driveRun(context, desk, held, { detach });
  return statusOfRun(desk, readRun(desk, held.run.id));
}
