import { keysInUse } from "../../agents/installed.ts";
import { unlessRefused } from "../../base/refusal.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import type { Store } from "../../store/store.ts";
import { isAgentJob } from "../records/agent-job.ts";
import { isOver, readJobs } from "../records/job.ts";
import type { AgentJob } from "../records/job-schema.ts";
import { type Agent, requireAgent } from "./agents.ts";
import { assignmentOf } from "./assignment.ts";
import { listEntries } from "./entries.ts";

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
