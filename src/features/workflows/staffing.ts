import { findRegistration, objectionTo } from "../../desk/registered-agents.ts";
import { availableAgents, requireAgent } from "../../engine/agent-jobs/agents.ts";
import { findJob, jobId } from "../../engine/records/job.ts";
import type { Run } from "../../engine/records/run.ts";
import {
  type AgentChoice,
  excerpt,
  strongestOf,
  weakestSufficient,
  withheldChoice,
} from "../../integrations/jev/agent-choice.ts";
import type { Store } from "../../store/store.ts";
import type { Definition, Stage } from "./definition/definition.ts";
import { keyStages } from "./keys.ts";
import { agentAction, type PlannedStage, stagesOptions } from "./options.ts";

const ASKED_AT_ONCE = 8;

interface Staffing {
  definition: Definition;
  /** The run that is continued. */
  earlier: Run | undefined;
  /** Null in a repository that is no project. */
  project: string | null | undefined;
  /** Whether Git ignores the file that defines it. */
  isWithheld(): Promise<boolean | undefined>;
}

/** By stage name, an agent for each that has none. An earlier choice stands while that agent can work. */
export async function staffStages(
  desk: Store,
  { definition, earlier, project, isWithheld }: Staffing,
  env: NodeJS.ProcessEnv,
): Promise<Map<string, AgentChoice>> {
  const choices = new Map<string, AgentChoice>();
  if (!definition.stages.some(namesNobody)) return choices;

  const before = earlier && stagesOptions(earlier);
  const stages = keyStages(definition, before?.stages ?? [], (before?.revision ?? 0) + 1);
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
