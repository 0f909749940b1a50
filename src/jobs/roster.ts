import { basename } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import { ADAPTERS, adapterFor } from "../agents/adapters.ts";
import { findProgram, installedAgents } from "../agents/installed.ts";
import { isDesk } from "../desk/locate.ts";
import { addToPortfolio, findPortfolio, type PortfolioEntry } from "../desk/portfolio.ts";
import { listProjects } from "../desk/project.ts";
import { listSeats } from "../desk/seat.ts";
import { commandFor, type DeskSettings, readSettings } from "../desk/settings.ts";
import { Refusal } from "../store/refusal.ts";
import type { Store } from "../store/store.ts";

/** A portfolio entry as this machine has it. */
export interface Agent {
  name: string;
  /** As the portfolio names it. */
  executable: string;
  /** Its full path; absent when it is not installed here. */
  program: string | undefined;
  args: string[];
  enabled: boolean;
  adapter: Adapter;
}

export type AvailableAgent = Agent & { program: string };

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

/** The portfolio, strongest first. Without one: the agents that seats and roles name, then the installed. */
export function listEntries(desk: Store, env: NodeJS.ProcessEnv): PortfolioEntry[] {
  const portfolio = findPortfolio(desk);
  if (portfolio) return portfolio.models;

  const settings = settingsOf(desk);
  const installed = installedAgents(env, settings.executables).map(({ id }) => id);
  return [...new Set([...ownAgents(desk), ...installed])].map((id) => ({
    id,
    executable: id,
    runtime: runtimeNamed(id) ?? runtimeNamed(commandFor(settings, id)) ?? "command",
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

function runtimeNamed(executable: string): string | undefined {
  const name = basename(executable).toLowerCase();
  return Object.values(ADAPTERS).find(({ program }) => program?.name === name)?.runtime;
}

/** The agents that can work now, strongest first. A Desk with no portfolio gets one of what is installed. */
export function availableAgents(desk: Store, env: NodeJS.ProcessEnv): [AvailableAgent, ...AvailableAgent[]] {
  if (!findPortfolio(desk)) enlistInstalledAgents(desk, env);

  const listed = listEntries(desk, env);
  const settings = settingsOf(desk);
  // An entry that is excluded need not have a runtime that we know.
  const [first, ...rest] = listed
    .filter(
      ({ enabled, executable }) => enabled !== false && findProgram(commandFor(settings, executable), env),
    )
    .map((entry) => toAgent(desk, entry, env))
    .filter(isAvailable);
  if (first) return [first, ...rest];

  const names = listed.map(({ id }) => id).join(", ");
  const cause =
    listed.length > 0
      ? `No agent in models.yaml (${names}) is enabled and installed.`
      : "No coding agent is installed.";
  throw new Refusal("no-agent", cause, {
    hint: `Install Claude Code, Codex, Pi, Gemini CLI or OpenCode and run \`deskmoot init\`, or list your own program in ${desk.path("models.yaml")}.`,
  });
}

export function requireListedAgent(desk: Store, name: string, env: NodeJS.ProcessEnv): Agent {
  const portfolio = desk.path("models.yaml");
  const entries = listEntries(desk, env);
  const entry = entries.find(({ id }) => id === name);
  if (!entry) {
    const known = entries.map(({ id }) => id).join(", ") || "none";
    throw new Refusal("unknown-agent", `There is no agent named ${name}. The portfolio has: ${known}.`, {
      hint: `Name one of those, run \`deskmoot init\` to list newly installed agents, or add it to ${portfolio}.`,
    });
  }

  return toAgent(desk, entry, env);
}

export function requireAgent(desk: Store, name: string, env: NodeJS.ProcessEnv): AvailableAgent {
  const portfolio = desk.path("models.yaml");
  const agent = requireListedAgent(desk, name, env);
  if (isAvailable(agent)) return agent;
  if (!agent.enabled) {
    throw new Refusal("disabled-agent", `Agent ${name} is switched off.`, {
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
  const portfolio = desk.path("models.yaml");
  const install = agent.adapter.program?.install;
  if (install) return `Install it (${install}), or correct its executable in ${portfolio}.`;
  return `Correct its executable in ${portfolio}.`;
}

function isAvailable(agent: Agent): agent is AvailableAgent {
  return agent.enabled && agent.program !== undefined;
}

export function toAgent(desk: Store, entry: PortfolioEntry, env: NodeJS.ProcessEnv): Agent {
  const executable = commandFor(settingsOf(desk), entry.executable);
  const runtime = entry.runtime ?? runtimeNamed(entry.executable) ?? runtimeNamed(executable);
  return {
    name: entry.id,
    executable,
    program: findProgram(executable, env),
    args: entry.args ?? [],
    enabled: entry.enabled !== false,
    adapter: adapterFor({ ...entry, runtime }),
  };
}
