import type { Adapter } from "../agents/adapter.ts";
import { adapterFor } from "../agents/adapters.ts";
import { findProgram, installedAgents } from "../agents/installed.ts";
import { isDesk } from "../desk/locate.ts";
import { addToPortfolio, findPortfolio, type PortfolioEntry } from "../desk/portfolio.ts";
import { readSettings } from "../desk/settings.ts";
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

/** Strongest first. */
function listAgents(desk: Store, env: NodeJS.ProcessEnv): Agent[] {
  return (findPortfolio(desk)?.models ?? []).map((entry) => toAgent(desk, entry, env));
}

/** The agents that can work now, strongest first. A Desk with no portfolio gets one of what is installed. */
export function availableAgents(desk: Store, env: NodeJS.ProcessEnv): [AvailableAgent, ...AvailableAgent[]] {
  if (!findPortfolio(desk)) {
    const installed = installedAgents(env);
    if (installed.length > 0) addToPortfolio(desk, installed);
  }

  const listed = listAgents(desk, env);
  const [first, ...rest] = listed.filter(isAvailable);
  if (first) return [first, ...rest];

  const names = listed.map((agent) => agent.name).join(", ");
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
  const entries = findPortfolio(desk)?.models ?? [];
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
  const executables = isDesk(desk.root) ? readSettings(desk).executables : undefined;
  const executable = executables?.[entry.executable] ?? entry.executable;
  return {
    name: entry.id,
    executable,
    program: findProgram(executable, env),
    args: entry.args ?? [],
    enabled: entry.enabled !== false,
    adapter: adapterFor(entry),
  };
}
