import { Refusal, UsageError } from "../../../base/refusal.ts";
import { availableAgents, requireAgent } from "../../../engine/agent-jobs/agents.ts";
import type { Context } from "../../../engine/context.ts";
import { type OpenProject, openProject } from "../../../engine/projects/projects.ts";
import { remoteUrls } from "../../../git/repository.ts";
import type { Store } from "../../../store/store.ts";
import { NO_AGENT } from "../payload.ts";
import type { QueueRoute } from "../queue/queue.ts";

/** All that a worker's owner lets the fleet use. No payload can widen it. */
export interface Offer {
  /** The owner's Desk, which has the portfolio. Jobs are not recorded in it. */
  desk: Store;
  /** By the name that the project has in the runner's Desk. */
  projects: Map<string, OpenProject>;
  /** Portfolio ids. */
  agents: string[];
  allowFull: boolean;
  /** No shell command of a payload runs here. */
  agentsOnly: boolean;
}

export interface OfferRequest {
  repo: string[];
  agent: string[];
  allowFull: boolean;
  agentsOnly: boolean;
}

export async function makeOffer(request: OfferRequest, context: Context): Promise<Offer> {
  const desk = await context.desk({ create: true });
  const { allowFull, agentsOnly } = request;
  const agents = offeredAgents(desk, request, context);
  return {
    desk,
    projects: await offeredProjects(desk, request.repo, context),
    agents,
    allowFull,
    agentsOnly,
  };
}

export function routesOf({ projects, agents, agentsOnly }: Offer): QueueRoute[] {
  const takers = agentsOnly ? agents : [...agents, NO_AGENT];
  return [...projects.keys()].flatMap((project) => takers.map((agent) => ({ project, agent })));
}

async function offeredProjects(desk: Store, given: string[], context: Context): Promise<Offer["projects"]> {
  const projects: Offer["projects"] = new Map();

  for (const text of given.length > 0 ? given : [context.cwd]) {
    const [, alias, repo = text] = /^(\w[\w.-]*)=(.+)$/.exec(text) ?? [];
    const open = await openProject(desk, repo, context);
    const name = alias ?? open.project.project;
    const { repository } = open.project;

    if ((projects.get(name)?.project.repository ?? repository) !== repository) {
      throw new UsageError(`Two repositories are given for the project ${name}.`);
    }
    if ((await remoteUrls(repository)).length === 0) {
      throw new Refusal("no-remote", `${repository} has no remote, and a fleet's code travels through one.`, {
        hint: "Give --repo a clone of the project's remote.",
      });
    }
    projects.set(name, open);
  }
  return projects;
}

function offeredAgents(desk: Store, { agent, agentsOnly }: OfferRequest, { env, warn }: Context): string[] {
  const named = agent.map((name) => requireAgent(desk, name, env, { ephemeral: true }).portfolio);
  if (named.length > 0) return [...new Set(named)];

  try {
    return availableAgents(desk, env).map(({ portfolio }) => portfolio);
  } catch (error) {
    if (agentsOnly || !(error instanceof Refusal && error.code === "no-agent")) throw error;
    warn(`${error.message} This worker takes only commands and checks.`);
    return [];
  }
}
