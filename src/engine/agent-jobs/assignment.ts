import type { Mode } from "../../agents/adapter.ts";
import { type ModelChoice, requirePlainChoice } from "../../agents/arguments.ts";
import { keysInUse } from "../../agents/installed.ts";
import { unlessRefused } from "../../base/refusal.ts";
import { type AgentUse, type Registration, requireFitFor, weakerOf } from "../../desk/registered-agents.ts";
import { findRepository } from "../../git/repository.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import type { Store } from "../../store/store.ts";
import { findProjectFor } from "../projects/projects.ts";
import { isAgentJob, isAsking, isWriting } from "../records/agent-job.ts";
import { isOver, readJobs } from "../records/job.ts";
import type { AgentJob, JobSpec } from "../records/job-schema.ts";
import { type Agent, listEntries, requireAgent } from "./agents.ts";

/** How an agent does one job: as the job says, else as the agent's registration does. */
export interface Assignment extends ModelChoice {
  mode: Mode;
  template?: string;
  role?: string;
}

type Placed = Pick<JobSpec, "action" | "type" | "place" | "parent" | "board"> & { project?: string };

export function assignmentOf(
  job: AgentJob,
  agent: string,
  registration: Registration | undefined,
): Assignment {
  // An agent that takes over would not know the first one's model.
  const own = agent === (job.meant_for ?? job.attempts[0]?.agent ?? job.agent) ? job : undefined;
  const choice = { model: own?.model ?? registration?.model, effort: own?.effort ?? registration?.effort };
  requirePlainChoice(choice);

  return {
    ...choice,
    mode: weakerOf(job.autonomy ?? usualMode(job, registration), registration?.autonomy ?? "full"),
    template: job.template ?? registration?.template,
    role: registration?.role,
  };
}

function usualMode({ action, parent }: AgentJob, registration: Registration | undefined): Mode {
  if (!isWriting(action)) return "read";
  // A job that another job made must not gain rights by its choice of agent.
  return parent === undefined && registration?.autonomy === "full" ? "full" : "edit";
}

/** What a job asks of an agent, as far as its record tells. On the board, a review is a type of question. */
export function useOf({ action, type, project }: Placed): AgentUse {
  return { action: isAsking(action) && type === "review" ? "review" : action, project };
}

/** Refuses a job that the agent's registration does not allow. */
export async function requireFitForJob(
  desk: Store,
  registration: Registration | undefined,
  job: Placed,
): Promise<void> {
  if (!registration) return;
  const project = job.project ?? (registration.repositories && (await unnamedProject(desk, job)));
  // Hearing back from its own delegations takes no further capability.
  const continues = job.parent !== undefined && !job.board && isAsking(job.action);
  requireFitFor(registration, { action: continues ? undefined : useOf(job).action, project });
}

/** A job that names no project may still be placed in a repository. */
async function unnamedProject(desk: Store, { place }: Placed): Promise<AgentUse["project"]> {
  if (!place) return undefined;
  if (place.kind !== "folder") return null;
  if (!(await findRepository(place.path))) return undefined;
  return (await findProjectFor(desk, undefined, place.path))?.project ?? null;
}

/** What a person should know before this agent starts on this job. */
export function caveatsOf(desk: Store, agent: Agent, job: AgentJob, env: NodeJS.ProcessEnv): string[] {
  const { name, registration, adapter } = agent;
  const { mode, effort } = assignmentOf(job, name, registration);

  const caveats: string[] = [];
  if (effort && adapter.ignoresEffort) {
    caveats.push(`${name}: ${adapter.title} takes no effort for one run, so its own settings hold.`);
  }
  const isConfined = readGrants({ desk, env, project: job.project }) !== undefined;
  if (!isConfined && adapter.unenforced[mode]) caveats.push(`${name}: ${adapter.unenforced[mode]}`);
  return [...caveats, ...billing(agent, env)];
}

/** For a run that nobody will watch. Its reviewers and later agents are not chosen yet, so any may be billed. */
export function caveatsAhead(desk: Store, runId: string, env: NodeJS.ProcessEnv): string[] {
  const planned = readJobs(desk, runId)
    .filter(isAgentJob)
    .flatMap((job) => {
      const { agent, ephemeral } = job;
      if (agent === undefined || isOver(job)) return [];
      return (
        unlessRefused(() => caveatsOf(desk, requireAgent(desk, agent, env, { ephemeral }), job, env)) ?? []
      );
    });
  const possible = listEntries(desk, env).flatMap(
    ({ id }) => unlessRefused(() => billing(requireAgent(desk, id, env, { ephemeral: true }), env)) ?? [],
  );
  return [...new Set([...planned, ...possible])];
}

function billing({ name, adapter }: Agent, env: NodeJS.ProcessEnv): string[] {
  return keysInUse(adapter, env).map(
    (variable) => `${name} may bill the API key in ${variable} rather than a subscription.`,
  );
}
