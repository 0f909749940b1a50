import {
  type Capability,
  findRegistration,
  listRegisteredAgents,
  objectionTo,
} from "../../desk/registered-agents.ts";
import { availableAgents, requireAgent } from "../../engine/agent-jobs/agents.ts";
import { requireMinimumVersion } from "../../engine/agent-jobs/versions.ts";
import type { Store } from "../../store/store.ts";
import { portfolioIdOf, type TaskRunOptions } from "./flow/run-options.ts";

interface AgentsWanted {
  project: string;
  /** The driver, if the user chose one. */
  named?: string;
  reviewers: string[];
  writers: string[];
}

/** Who drives, who can take over and who can review. It refuses a named agent that may not do its part. */
export function chooseAgents(
  desk: Store,
  { project, named, reviewers, writers }: AgentsWanted,
  env: NodeJS.ProcessEnv,
): Pick<TaskRunOptions, "portfolio" | "judges" | "entries" | "driver"> & {
  /** Those who could drive as well, strongest first. Absent if the driver is settled. */
  candidates?: string[];
} {
  const available = availableAgents(desk, env).map(({ name }) => name);

  // An agent that is registered under its portfolio id has its limits here too.
  const fitFor = (action: Capability, chosen: string[]): string[] => {
    const fit = available.filter((name) => {
      const registration = findRegistration(desk, name);
      return !registration || !objectionTo(registration, { action, project });
    });
    const needed = chosen.length === 0 && fit.length === 0 ? available : chosen;
    for (const name of needed) requireAgent(desk, name, env, { action, project });
    return fit;
  };
  const portfolio = fitFor("implement", named === undefined ? [] : [named]);
  const judges = fitFor("review", reviewers);

  const entries = Object.fromEntries(listRegisteredAgents(desk).rows.map((row) => [row.name, row.portfolio]));
  const reviewing = reviewers.map((name) => portfolioIdOf({ entries }, name));
  const lastWriter = writers.findLast((name) => portfolio.includes(name));
  const settled = named ?? lastWriter;
  if (settled !== undefined) return { portfolio, judges, entries, driver: settled };

  const noReviewers = portfolio.filter((name) => !reviewing.includes(name));
  const candidates = noReviewers.length > 0 ? noReviewers : portfolio;
  return { portfolio, judges, entries, driver: candidates[0], candidates };
}

/** So that no driver is paid for work that its reviewer cannot judge. One who takes over is asked then. */
export async function requireVersions(
  desk: Store,
  options: TaskRunOptions,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const { driver, reviewers, judges = [] } = options;
  const other = judges.find((name) => name !== driver);
  const names = [driver, ...(reviewers.length > 0 ? reviewers : [other])].filter(
    (name) => name !== undefined,
  );
  // All are heard out, so that a refusal leaves no program running and those that passed are remembered.
  const answers = await Promise.allSettled(
    [...new Set(names)].map(async (name) => requireMinimumVersion(requireAgent(desk, name, env), env)),
  );
  for (const answer of answers) if (answer.status === "rejected") throw answer.reason;
}
