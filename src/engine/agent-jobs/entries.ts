import { basename } from "node:path";
import { runtimeNamed } from "../../agents/adapters.ts";
import { installedAgents } from "../../agents/installed.ts";
import { isDesk } from "../../desk/locate.ts";
import type { PortfolioEntry } from "../../desk/portfolio.ts";
import { addToPortfolio, findPortfolio } from "../../desk/portfolio.ts";
import { listProjects } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import type { DeskSettings } from "../../desk/settings.ts";
import { executableFor, readSettings } from "../../desk/settings.ts";
import type { Store } from "../../store/store.ts";
import { fleetAgents } from "./fleet-agents.ts";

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

export function settingsOf(desk: Store): Pick<DeskSettings, "executables"> {
  return isDesk(desk.root) ? readSettings(desk) : {};
}
