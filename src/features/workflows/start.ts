import { compact } from "../../base/collections.ts";
import { UsageError } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { requireLabel } from "../../desk/journal/entries.ts";
import { findRegistration, objectionTo, requireFitFor } from "../../desk/registered-agents.ts";
import { agentNames, availableAgents, requireAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { requireQueueIfOpen } from "../../engine/fleet.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import { findJob, jobId } from "../../engine/records/job.ts";
import { newRunId, type Run, readRun } from "../../engine/records/run.ts";
import { beginRun, driveRun } from "../../engine/runner/drive-run.ts";
import { loadRules, RunPlan } from "../../engine/runner/run-plan.ts";
import {
  announceChoice,
  excerpt,
  strongestOf,
  weakestSufficient,
  withheldChoice,
} from "../../integrations/jev/agent-choice.ts";
import type { AgentChoice } from "../../integrations/jev/flow.ts";
import type { Store } from "../../store/store.ts";
import { findWorkflowFile, readDefinition } from "./definition/read.ts";
import type { Definition, Stage } from "./definition/schema.ts";
import { agentAction, type PlannedStage, stagesOptions } from "./flow/options.ts";
import { withIdleRun } from "./idle-run.ts";
import { keyStages } from "./keys.ts";
import { findOutdated, type Outdated } from "./outdated.ts";
import { plannedRun, reviseRun } from "./revise.ts";
import { settingFor } from "./setting.ts";
import { findWorkflowRun, statusOfRun, type WorkflowStatus } from "./status.ts";

const ASKED_AT_ONCE = 8;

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

/** `workflow` is a file, the name of one, or the label of an earlier run, whose inputs then count too. */
export async function runNamedWorkflow(
  context: Context,
  workflow: string,
  options: WorkflowOptions,
): Promise<WorkflowStatus> {
  const known = await context.desk({ orEmpty: true });
  const place = { cwd: context.cwd, desk: known };
  const run = findWorkflowFile(workflow, place) ? undefined : findWorkflowRun(known, workflow);
  const earlier = run && stagesOptions(run);

  const inputs = { ...earlier?.inputs, ...options.inputs };
  const agents = agentNames(known, context.env);
  const definition = compact(readDefinition(earlier?.file ?? workflow, { ...place, agents, inputs }));

  const label = options.label ?? run?.workflow;
  return runWorkflow(context, await context.desk({ create: true }), definition, {
    ...options,
    label,
    inputs,
  });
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
    const changed = earlier && (await findOutdated(desk, earlier.run, definition, setting));
    if (changed) announceOutdated(context, label, changed);
    const outdated = changed?.verdicts;

    // On the board, a stage that names no agent goes to whichever worker claims it.
    const choices = board
      ? undefined
      : await chooseStageAgents(
          desk,
          { definition, earlier: earlier?.run, outdated, project, isWithheld },
          context.env,
        );
    for (const [name, choice] of choices ?? []) announceChoice(context, `Stage ${name}`, choice);

    const request = { definition, setting, label, jobs, board, maxCost, inputs, choices, outdated };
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

function announceOutdated(context: Context, label: string, { verdicts, commands }: Outdated): void {
  if (verdicts.size > 0) context.note(`Redoing ${firstFew([...verdicts])}, since the code has changed.`);
  if (commands.length === 0) return;
  context.warn(
    `${firstFew(commands)} ran before the latest commits, and will not run again. To repeat one: deskmoot workflow reset ${label} --from <stage>`,
  );
}

interface ChoiceRequest {
  definition: Definition;
  /** The run that is continued. */
  earlier: Run | undefined;
  outdated: Set<string> | undefined;
  /** Null in a repository that is no project. */
  project: string | null | undefined;
  /** Whether Git ignores the file that defines it. */
  isWithheld(): Promise<boolean | undefined>;
}

/** By stage name, an agent for each that has none. An earlier choice stands while that agent can work. */
async function chooseStageAgents(
  desk: Store,
  { definition, earlier, outdated, project, isWithheld }: ChoiceRequest,
  env: NodeJS.ProcessEnv,
): Promise<Map<string, AgentChoice>> {
  const choices = new Map<string, AgentChoice>();
  if (!definition.stages.some(namesNobody)) return choices;

  const before = earlier && stagesOptions(earlier);
  const stages = keyStages(definition, before?.stages ?? [], (before?.revision ?? 0) + 1, outdated);
  const isDone = ({ key }: PlannedStage): boolean =>
    earlier !== undefined && findJob(desk, jobId(earlier.id, key))?.state === "done";
  const unnamed = stages.filter((stage) => namesNobody(stage) && !isDone(stage));
  if (unnamed.length === 0) return choices;

  const available = availableAgents(desk, env);
  const registered = available.map(({ name }) => ({ name, registration: findRegistration(desk, name) }));
  const fitFor = (stage: PlannedStage): string[] => {
    const use = { action: agentAction(stage), project };
    const fit = registered.filter(({ registration }) => !registration || !objectionTo(registration, use));
    // With nobody fit, this refuses in the words of the strongest one's objection.
    if (fit.length === 0) requireAgent(desk, available[0].name, env, use);
    return fit.map(({ name }) => name);
  };
  const open = unnamed.filter((stage) => !fitFor(stage).includes(stage.choice?.agent ?? ""));

  const withheld = await isWithheld();
  const choose = (ids: string[], stage: PlannedStage): Promise<AgentChoice> =>
    withheld ? withheldChoice(ids, env) : weakestSufficient(desk, ids, workOf(stage), env);

  let unadvised: string | undefined;
  for (let first = 0; first < open.length; first += ASKED_AT_ONCE) {
    const batch = open.slice(first, first + ASKED_AT_ONCE).map(async (stage) => {
      const ids = fitFor(stage);
      const choice = unadvised ? strongestOf(ids, unadvised) : await choose(ids, stage);
      choices.set(stage.name, choice);
      return choice.by === "portfolio" && choice.unavailable ? choice.reason : undefined;
    });
    // A Jev that is down is waited for once, not for every stage.
    const failures = await Promise.all(batch);
    if (failures.every(Boolean)) unadvised = failures[0];
  }
  return choices;
}

function namesNobody({ agent, run }: Pick<Stage, "agent" | "run">): boolean {
  return agent === undefined && run === undefined;
}

/** The files that a stage is given are neither sent nor named: Git may ignore them. */
function workOf({ name, title, type, from }: PlannedStage): object {
  return { stage: name, title: excerpt(title), type, sources: from.length };
}
