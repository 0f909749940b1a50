import * as v from "valibot";
import { Refusal, UsageError } from "../../../base/refusal.ts";
import { describeObjection, mainObjection } from "../../../base/schema.ts";
import type { Actions } from "../../../engine/action.ts";
import { availableAgents, requireAgent } from "../../../engine/agent-jobs/agents.ts";
import type { Context } from "../../../engine/context.ts";
import { type OpenProject, openProject } from "../../../engine/projects/projects.ts";
import { isAgentAction } from "../../../engine/records/agent-job.ts";
import type { JobRecord } from "../../../engine/records/job-schema.ts";
import { remoteUrls } from "../../../git/repository.ts";
import type { Store } from "../../../store/store.ts";
import { NO_AGENT, type Payload, PayloadSchema } from "../payload.ts";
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

type Bounds = Pick<Offer, "projects" | "agents" | "allowFull" | "agentsOnly">;

/** The payload as this worker will run it. One that asks for more than the owner offered is refused. */
export function admitPayload(received: unknown, offer: Bounds, actions: Actions): Payload {
  const parsed = v.safeParse(PayloadSchema, received);
  if (!parsed.success) {
    throw badPayload(`The worker cannot read this job: ${describeObjection(mainObjection(parsed.issues))}`);
  }

  const payload = parsed.output;
  requirePlace(payload, offer);
  requireAction(payload.job, offer, actions);
  return { ...payload, job: confined(payload.job, offer), policy: policyFor(payload, offer) };
}

function requirePlace({ project, job: { place }, code }: Payload, { projects }: Bounds): void {
  if (project !== undefined && !projects.has(project)) {
    throw notOffered(`the project ${project}`, `--repo ${project}=<its clone>`);
  }
  if (!place) return;
  if (place.kind === "folder") throw badPayload("A job cannot name a folder of the worker.");

  const named = place.kind === "commit" ? [place.commit, place.base] : [place.start, place.merge];
  const isSent = named.every((commit) => commit === undefined || code?.commits.includes(commit));
  if (project === undefined || !isSent) {
    throw badPayload("The job works on code that was not sent with it.");
  }
}

function requireAction({ action, agent = "", autonomy }: JobRecord, offer: Bounds, actions: Actions): void {
  if (!actions.get(action)?.isPortable) throw badPayload(`A worker does not do the action ${action}.`);

  if (isAgentAction(action)) {
    if (!offer.agents.includes(agent)) throw notOffered(`the agent ${agent}`, `--agent ${agent}`);
    if (autonomy === "full" && !offer.allowFull) throw notOffered("full autonomy", "--allow-full");
  } else if (offer.agentsOnly) {
    throw notOffered("shell commands", "no --agents-only");
  }
}

function badPayload(message: string): Refusal {
  return new Refusal("bad-parcel", message, {
    hint: "Run the same version of Deskmoot on the runner and the workers.",
  });
}

function notOffered(what: string, flag: string): Refusal {
  return new Refusal("not-offered", `The worker was not started for ${what}.`, {
    hint: `Start the workers with ${flag}, then resume.`,
  });
}

/** Without all that would lead to other records, other agents or a session on another machine. */
function confined(job: JobRecord, { agents, agentsOnly }: Bounds): JobRecord {
  const { code: _code, landing: _landing, followup: _followup, result: _result, ...own } = job;
  return {
    ...own,
    state: "ready",
    needs: [],
    attempts: [],
    failure: undefined,
    notices: undefined,
    reopened: job.reopened && { ...job.reopened, after: 0 },
    fallbacks: job.fallbacks?.filter((agent) => agents.includes(agent)),
    allow: agentsOnly ? undefined : job.allow,
  };
}

/** Which of the owner's untracked files reach a job is only ever the owner's word. */
function policyFor({ project, policy }: Payload, { projects, agentsOnly }: Bounds): Payload["policy"] {
  const own = project === undefined ? undefined : projects.get(project)?.project;
  const { folder, copy = [], setup = [], teardown = [], check = [], allow = [] } = own ?? {};
  return agentsOnly ? { folder, copy, setup, teardown, check, allow } : { ...policy, copy };
}
