import { basename } from "node:path";
import { installedAgents, keysInUse, programVersion } from "../../agents/installed.ts";
import { Refusal } from "../../base/refusal.ts";
import { OWN_PROGRAM_EXAMPLE, PORTFOLIO_FILE, type PortfolioEntry } from "../../desk/portfolio.ts";
import { type Agent, installRemedy, listEntries, toAgent } from "../../engine/agent-jobs/agents.ts";
import { runtimeCommand, tooOld } from "../../engine/agent-jobs/versions.ts";
import { configurationFaults } from "../status/attention.ts";
import { type DeskSurvey, type Finding, fault, ok, warning } from "./survey.ts";

export async function examineAgents(survey: DeskSurvey): Promise<Finding[]> {
  const { desk, env } = survey;
  if (configurationFaults(desk).length > 0) {
    return [warning("The agents were not examined.", "Correct the Desk's unreadable settings first.")];
  }

  // The first run lists what is installed, so a Desk without a portfolio lacks nothing.
  const entries = listEntries(desk, env);
  if (entries.length === 0) {
    const remedy = `Install Claude Code, Codex, Pi, Gemini CLI or OpenCode, or list your own program in ${desk.path(PORTFOLIO_FILE)}, like this:\n${OWN_PROGRAM_EXAMPLE}`;
    return [warning("No coding agent is installed.", remedy)];
  }

  const examined = await Promise.all(entries.map((entry) => examineEntry(survey, entry)));
  const findings = [...examined.flatMap((each) => each.findings), ...unlisted(entries, env)];
  if (examined.some(({ usable }) => usable)) return findings;
  return [
    ...findings,
    fault("No listed agent can work.", `Enable or install one of those in ${desk.path(PORTFOLIO_FILE)}.`),
  ];
}

async function examineEntry(
  survey: DeskSurvey,
  entry: PortfolioEntry,
): Promise<{ usable: boolean; findings: Finding[] }> {
  try {
    const agent = toAgent(survey.desk, entry, survey.env);
    const usable = agent.enabled && agent.program !== undefined;
    const found = await presence(survey, agent);
    return {
      usable: usable && found.level !== "fault",
      findings: [found, ...(usable ? keys(agent, survey.env) : [])],
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      usable: false,
      findings: [fault(`${entry.id}: ${error.message}`, error.hint ?? "Correct its entry.")],
    };
  }
}

async function presence({ desk, env }: DeskSurvey, agent: Agent): Promise<Finding> {
  const { name, program, adapter } = agent;
  if (!agent.enabled) return ok(`${name}: switched off`);
  if (!program) return warning(`${name}: ${agent.executable} was not found.`, installRemedy(desk, agent));
  // Any program can be a `command` agent, and might take `--version` for a job.
  if (!adapter.program) return ok(`${name}: a command, ${program}`);

  const command = runtimeCommand({ ...agent, program });
  if (!command)
    return ok(`${name}: ${program}, which must start ${adapter.title} ${adapter.program.minimum} or later`);

  const version = await programVersion(command, env);
  const refusal = version && tooOld({ ...agent, program }, version);
  if (refusal) return fault(refusal.message, refusal.hint ?? "");
  if (version) return ok(`${name}: ${adapter.title} ${version}, ${program}`);
  return warning(
    `${name}: ${program} did not tell its version.`,
    `Install it again: ${adapter.program.install}`,
  );
}

function keys({ name, adapter }: Agent, env: NodeJS.ProcessEnv): Finding[] {
  return keysInUse(adapter, env).map((variable) =>
    warning(
      `${name}: ${variable} is exported, so work may be billed to that key and not to a subscription.`,
      `If you do not mean that: unset ${variable}`,
    ),
  );
}

function unlisted(entries: PortfolioEntry[], env: NodeJS.ProcessEnv): Finding[] {
  const listed = new Set(entries.flatMap(({ id, executable }) => [id, basename(executable)]));
  return installedAgents(env)
    .filter(({ executable }) => !listed.has(executable))
    .map(({ id }) => warning(`${id} is installed, but ${PORTFOLIO_FILE} does not list it.`, "deskmoot init"));
}
