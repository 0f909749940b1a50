import type { ModelChoice } from "../../agents/arguments.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import { lineReader } from "../../process/follow.ts";
import type { Store } from "../../store/store.ts";
import { isAgentJob } from "../records/agent-job.ts";
import { attemptFolder, readJobs } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import { requireListedAgent } from "./agents.ts";
import { assignmentOf } from "./assignment.ts";

export interface WritersSession extends ModelChoice {
  agent: string;
  session: string;
}

/** The session of the last agent that wrote in the worktree during this run. */
export function lastSession(
  desk: Store,
  runId: string,
  worktree: string,
  env: NodeJS.ProcessEnv,
): WritersSession | undefined {
  const writers = readJobs(desk, runId)
    .filter(isAgentJob)
    .filter(({ place }) => place?.kind === "branch" && place.worktree === worktree);

  for (const job of writers.toReversed()) {
    for (const [index, { agent, session: recorded }] of [...job.attempts.entries()].reverse()) {
      const session = recorded?.id ?? printedSession(desk, job, index, env);
      if (!agent || !session) continue;

      const { model, effort } = assignmentOf(job, agent, findRegistration(desk, agent));
      return { agent, session, model, effort };
    }
  }
  return undefined;
}

/** An attempt that is under way, or has lost its runner, has its session only in its output. */
function printedSession(desk: Store, job: Job, index: number, env: NodeJS.ProcessEnv): string | undefined {
  const entry = job.attempts[index]?.portfolio ?? job.attempts[index]?.agent;
  if (entry === undefined) return undefined;

  const transcript = requireListedAgent(desk, entry, env, { ephemeral: true }).adapter.transcript();
  const output = lineReader(attemptFolder(desk, job.id, index + 1), (line) => transcript.read(line));
  while (transcript.session === undefined && output.readMore());
  return transcript.session;
}
