import { basename } from "node:path";
import * as v from "valibot";
import type { Adapter } from "../../agents/adapter.ts";
import { adapterFor, runtimeNamed } from "../../agents/adapters.ts";
import { modelIn } from "../../agents/arguments.ts";
import { installedAgents } from "../../agents/installed.ts";
import { findProgram } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { isDesk } from "../../desk/locate.ts";
import {
  addToPortfolio,
  findPortfolio,
  OWN_PROGRAM_EXAMPLE,
  PORTFOLIO_FILE,
  type PortfolioEntry,
  type Price,
} from "../../desk/portfolio.ts";
import { listProjects } from "../../desk/projects/project.ts";
import {
  type AgentUse,
  AUTONOMIES,
  CAPABILITIES,
  findRegistration,
  listRegisteredAgents,
  type Registration,
  registeredNames,
  registrationFile,
  requireFitFor,
} from "../../desk/registered-agents.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { type DeskSettings, executableFor, readSettings } from "../../desk/settings.ts";
import { findRecipe } from "../../desk/templates/recipes.ts";
import type { Store } from "../../store/store.ts";
import { fleetAgents } from "../fleet.ts";

/** A portfolio entry as this machine has it, under its id or under a registered name. */
export interface Agent {
  name: string;
  /** The id of that entry. */
  portfolio: string;
  registration?: Registration;
  price?: Price;
  /** As the portfolio names it. */
  executable: string;
  /** Its full path; absent when it is not installed here. */
  program: string | undefined;
  args: string[];
  /** The variables that it gets in the sandbox, beyond its provider's. */
  variables: string[];
  enabled: boolean;
  adapter: Adapter;
}

export type AvailableAgent = Agent & { program: string };

/** The agents that can work now, strongest first. A Desk with no portfolio gets one of what is installed. */
export function availableAgents(desk: Store, env: NodeJS.ProcessEnv): [AvailableAgent, ...AvailableAgent[]] {
  if (!findPortfolio(desk)) enlistInstalledAgents(desk, env);

  const listed = listEntries(desk, env);
  const settings = settingsOf(desk);
  const offered = fleetAgents(env);
  // While a fleet has no workers, any agent may yet come.
  const isAtHand = ({ id, executable }: PortfolioEntry): unknown =>
    offered
      ? offered.length === 0 || offered.includes(id)
      : findProgram(executableFor(settings, executable), env);
  // An entry that is excluded need not have a runtime that we know.
  const [first, ...rest] = listed
    .filter((entry) => entry.enabled !== false && isAtHand(entry))
    .map((entry) => toAgent(desk, entry, env))
    .filter(isAvailable);
  if (first) return [first, ...rest];

  if (offered) {
    throw new Refusal("no-agent", "No worker of the queue offers an agent that is enabled here.", {
      hint: `Start a worker, or list its agents in ${desk.path(PORTFOLIO_FILE)}.`,
    });
  }
  const names = listed.map(({ id }) => id).join(", ");
  const cause =
    listed.length > 0
      ? `No agent in models.yaml (${names}) is enabled and installed.`
      : "No coding agent is installed.";
  throw new Refusal("no-agent", cause, { hint: howToGetAnAgent(desk) });
}

function howToGetAnAgent(desk: Store): string {
  return `Install Claude Code, Codex, Pi, Gemini CLI or OpenCode and run \`deskmoot init\`, or list your own program in ${desk.path(PORTFOLIO_FILE)}, like this:\n${OWN_PROGRAM_EXAMPLE}`;
}

/** Every name by which an agent can be called, whether or not it can work here. */
export function agentNames(desk: Store, env: NodeJS.ProcessEnv): string[] {
  return [...new Set([...registeredNames(desk), ...listEntries(desk, env).map(({ id }) => id)])];
}

/** What the agent is wanted for. An ephemeral worker is the bare portfolio entry, whatever has its name. */
type Wanted = AgentUse & { ephemeral?: boolean };

/** The registered agent of that name, or else the portfolio entry. */
export function requireListedAgent(
  desk: Store,
  name: string,
  env: NodeJS.ProcessEnv,
  wanted: Wanted = {},
): Agent {
  const registration = wanted.ephemeral ? undefined : findRegistration(desk, name);
  const entries = listEntries(desk, env);
  const entry = entries.find(({ id }) => id === (registration?.portfolio ?? name));
  if (!entry) throw registration ? lostEntry(desk, registration) : unknownAgent(desk, name, entries);

  if (registration) requireFitFor(registration, wanted);
  return { ...toAgent(desk, entry, env), name, registration };
}

function lostEntry(desk: Store, { name, portfolio }: Registration): Refusal {
  return new Refusal(
    "unknown-agent",
    `Agent ${name} runs on ${portfolio}, which ${PORTFOLIO_FILE} does not list.`,
    {
      hint: `Add ${portfolio} to ${desk.path(PORTFOLIO_FILE)}, or correct ${desk.path(registrationFile(name))}.`,
    },
  );
}

function unknownAgent(desk: Store, name: string, entries: PortfolioEntry[]): Refusal {
  if (findRecipe(name)) {
    return new Refusal("unknown-agent", `There is no agent named ${name}. That is a recipe.`, {
      hint: `deskmoot orchestrate ${entries[0]?.id ?? "<agent>"} "<goal>" --recipe ${name}`,
    });
  }

  if (entries.length === 0) {
    return new Refusal("unknown-agent", `There is no agent named ${name}, nor any other.`, {
      hint: howToGetAnAgent(desk),
    });
  }

  const ids = entries.map(({ id }) => id).join(", ");
  const registered = registeredNames(desk).join(", ");
  const known = `The portfolio has: ${ids}.${registered && ` Registered: ${registered}.`}`;
  return new Refusal("unknown-agent", `There is no agent named ${name}. ${known}`, {
    hint: `Name one of those, run \`deskmoot init\` to list newly installed agents, or add it to ${desk.path(PORTFOLIO_FILE)}.`,
  });
}

export function requireAgent(
  desk: Store,
  name: string,
  env: NodeJS.ProcessEnv,
  wanted: Wanted = {},
): AvailableAgent {
  const portfolio = desk.path(PORTFOLIO_FILE);
  const agent = requireListedAgent(desk, name, env, wanted);
  if (isAvailable(agent)) return agent;
  if (!agent.enabled) {
    throw new Refusal("disabled-agent", `Agent ${agent.portfolio} is switched off.`, {
      hint: `Remove its \`enabled: false\` in ${portfolio}.`,
    });
  }
  throw new Refusal(
    "missing-program",
    `Agent ${name} needs the program ${agent.executable}, which was not found.`,
    {
      hint: installRemedy(desk, agent),
    },
  );
}

export function installRemedy(desk: Store, agent: Agent): string {
  const portfolio = desk.path(PORTFOLIO_FILE);
  const install = agent.adapter.program?.install;
  if (install) return `Install it (${install}), or correct its executable in ${portfolio}.`;
  return `Correct its executable in ${portfolio}.`;
}

function isAvailable(agent: Agent): agent is AvailableAgent {
  return agent.enabled && agent.program !== undefined;
}

export function toAgent(desk: Store, entry: PortfolioEntry, env: NodeJS.ProcessEnv): Agent {
  const executable = executableFor(settingsOf(desk), entry.executable);
  const runtime = entry.runtime ?? runtimeNamed(entry.executable) ?? runtimeNamed(executable);
  return {
    name: entry.id,
    portfolio: entry.id,
    price: entry.price,
    executable,
    program: fleetAgents(env) ? executable : findProgram(executable, env),
    args: entry.args ?? [],
    variables: entry.env ?? [],
    enabled: entry.enabled !== false,
    adapter: adapterFor({ ...entry, runtime }),
  };
}

/** Gives the portfolio the installed agents that it lacks. It makes none where that would unseat an agent. */
export function enlistInstalledAgents(desk: Store, env: NodeJS.ProcessEnv): void {
  const portfolio = findPortfolio(desk);
  if (!portfolio && ownAgents(desk).length > 0) return;

  const listed = portfolio?.models.map(({ executable }) => basename(executable)) ?? [];
  const installed = installedAgents(env, settingsOf(desk).executables);
  addToPortfolio(
    desk,
    installed.filter(({ executable }) => !listed.includes(executable)),
  );
}

/** The Desk's agents, strongest first, then any others that a fleet's workers offer. */
export function listEntries(desk: Store, env: NodeJS.ProcessEnv): PortfolioEntry[] {
  const own = ownEntries(desk, env);
  const others = fleetAgents(env)?.filter((name) => !own.some(({ id }) => id === name)) ?? [];
  return [...own, ...others.map((id) => ({ id, executable: id, runtime: runtimeNamed(id) ?? "command" }))];
}

/** The portfolio. Without one: the agents that seats and roles name, then the installed. */
function ownEntries(desk: Store, env: NodeJS.ProcessEnv): PortfolioEntry[] {
  const portfolio = findPortfolio(desk);
  if (portfolio) return portfolio.models;

  const settings = settingsOf(desk);
  const installed = installedAgents(env, settings.executables).map(({ id }) => id);
  return [...new Set([...ownAgents(desk), ...installed])].map((id) => ({
    id,
    executable: id,
    runtime: runtimeNamed(id) ?? runtimeNamed(executableFor(settings, id)) ?? "command",
  }));
}

function ownAgents(desk: Store): string[] {
  const roles = listProjects(desk).rows.flatMap((project) => Object.values(project.roles ?? {}));
  const seats = listSeats(desk).rows.filter(({ retired }) => !retired);
  return [...seats, ...roles].flatMap(({ agent }) => agent ?? []);
}

function settingsOf(desk: Store): Pick<DeskSettings, "executables"> {
  return isDesk(desk.root) ? readSettings(desk) : {};
}

export const RosterEntrySchema = v.object({
  name: v.string(),
  registered: v.boolean(),
  /** The id of its portfolio entry. */
  portfolio: v.string(),
  runtime: v.string(),
  model: v.optional(v.string()),
  role: v.optional(v.string()),
  template: v.optional(v.string()),
  capabilities: v.array(v.picklist(CAPABILITIES)),
  /** The most that it may be given. A portfolio id has no limit of its own, so there it is `full`. */
  autonomy: v.picklist(AUTONOMIES),
  /** Project names. Absent if it may work anywhere. */
  repositories: v.optional(v.array(v.string())),
});

export type RosterEntry = v.InferOutput<typeof RosterEntrySchema>;

/** Who can work now: the registered agents, which hide a portfolio id of the same name, then the portfolio. */
export function rosterOf(desk: Store, env: NodeJS.ProcessEnv): RosterEntry[] {
  const available = availableAgents(desk, env);
  const { rows } = listRegisteredAgents(desk);
  const registered = rows.flatMap((registration) => {
    const agent = available.find(({ portfolio }) => portfolio === registration.portfolio);
    return agent ? { ...agent, name: registration.name, registration } : [];
  });
  return [...registered, ...available].map(toRosterEntry);
}

export function toRosterEntry({ name, portfolio, registration, adapter, args }: Agent): RosterEntry {
  return {
    name,
    registered: registration !== undefined,
    portfolio,
    runtime: adapter.runtime,
    model: registration?.model ?? modelIn(args, adapter),
    role: registration?.role,
    template: registration?.template,
    capabilities: registration?.capabilities ?? [...CAPABILITIES],
    autonomy: registration?.autonomy ?? "full",
    repositories: registration?.repositories,
  };
}
