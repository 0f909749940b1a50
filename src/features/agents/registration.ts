import { now } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { type Autonomy, type Capability, registerAgent } from "../../desk/registered-agents.ts";
import { readTemplate } from "../../desk/templates/templates.ts";
import {
  type Agent,
  availableAgents,
  listEntries,
  type RosterEntry,
  requireAgent,
  requireListedAgent,
  toRosterEntry,
} from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { openProject } from "../../engine/projects/projects.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";

interface NewAgent extends Partial<Record<"role" | "template" | "model" | "effort", string>> {
  /** A portfolio id, or a runtime that the portfolio has. */
  runtime: string;
  /** An empty list means the repository around the caller, and none means all. */
  repos: string[] | undefined;
  capabilities: Capability[];
  autonomy: Autonomy;
}

export async function addAgent(
  context: Context,
  name: string,
  { runtime, repos, ...settings }: NewAgent,
): Promise<ReturnType<typeof registerAgent> & { id: string; runtime: string }> {
  const { template, effort } = settings;
  const desk = await context.desk({ create: true });
  const { portfolio, adapter } = entryFor(desk, runtime, context.env);
  requireUnambiguous(desk, name, portfolio, context.env);
  if (template !== undefined) readTemplate(desk, template);
  if (effort !== undefined && adapter.ignoresEffort) {
    throw new UsageError(`${adapter.title} cannot be given a level of effort for a single run.`, {
      hint: "Leave out --effort.",
    });
  }

  const registration = registerAgent(desk, name, {
    schema: "deskmoot/agent/v1",
    portfolio,
    ...settings,
    repositories: repos && (await projectsOf(desk, repos, context)),
    created_at: now(),
  });
  return { ...registration, id: name, runtime: adapter.runtime };
}

/** The entry with that id, else the strongest of that runtime. */
function entryFor(desk: Store, wanted: string, env: NodeJS.ProcessEnv): Agent {
  const isId = listEntries(desk, env).some(({ id }) => id === wanted);
  if (isId) return requireAgent(desk, wanted, env, { ephemeral: true });

  const available = availableAgents(desk, env);
  const agent = available.find(({ adapter }) => adapter.runtime === wanted.toLowerCase());
  if (agent) return agent;
  throw new Refusal(
    "unknown-runtime",
    `No agent in models.yaml that can work here has the id or runtime ${wanted}.`,
    {
      hint: `Name one of ${available.map(({ name }) => name).join(", ")}, or add it to ${desk.path("models.yaml")}.`,
    },
  );
}

function requireUnambiguous(desk: Store, name: string, portfolio: string, env: NodeJS.ProcessEnv): void {
  if (name === portfolio || !listEntries(desk, env).some(({ id }) => id === name)) return;
  throw new Refusal(
    "exists",
    `${name} is already the id of another agent in models.yaml, so it cannot name ${portfolio}.`,
    {
      hint: "Choose another name.",
    },
  );
}

async function projectsOf(desk: Store, repos: string[], context: Context): Promise<string[] | undefined> {
  if (repos.length === 0 && !(await findRepository(context.cwd))) return undefined;

  const names = new Set<string>();
  for (const repo of repos.length > 0 ? repos : [undefined]) {
    names.add((await openProject(desk, repo, context)).project.project);
  }
  return [...names];
}

interface Profile extends RosterEntry {
  id: string;
  effort?: string;
  /** Whether it is switched on and installed here. */
  available: boolean;
}

export function profileOf(desk: Store, name: string, env: NodeJS.ProcessEnv): Profile {
  const agent = requireListedAgent(desk, name, env);
  const available = agent.enabled && agent.program !== undefined;
  return { ...agent.registration, id: name, ...toRosterEntry(agent), available };
}
