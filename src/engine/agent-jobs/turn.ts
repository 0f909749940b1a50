import prettyMs from "pretty-ms";
import type { Adapter, Transcript } from "../../agents/adapter.ts";
import type { ModelChoice } from "../../agents/arguments.ts";
import { mask } from "../../base/secrets/mask.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import { wasKilled } from "../../git/process.ts";
import { type Ending, FLOODED, followProcess, lineReader } from "../../process/follow.ts";
import { outputTail, processState } from "../../process/state.ts";
import { maskOutput } from "../../process/trim.ts";
import type { Store } from "../../store/store.ts";
import { DEFAULT_TIMEOUT, readLimits } from "../limits.ts";
import { isAgentJob } from "../records/agent-job.ts";
import { printedAnswer } from "../records/answers.ts";
import { attemptFolder, readJobs } from "../records/job.ts";
import type { AgentJob, Job } from "../records/job-schema.ts";
import { type Attempt, DIED, type Failure } from "../records/result.ts";
import { usageOfTurn, withPrice } from "../records/usage.ts";
import type { AgentWork } from "../work.ts";
import { requireListedAgent } from "./agents.ts";
import { assignmentOf } from "./assignment.ts";

const STDERR_BYTES = 4000;
const INTERRUPTED: Failure = { kind: "interrupted", message: "The attempt was interrupted." };

/** How one attempt of an agent ended. */
export type Turn = { record: Pick<Attempt, "session" | "usage"> } & (
  | { answer: string; whole_bytes?: number; denials: string[] }
  | { failure: Failure; resetsAt?: number }
);

/** Sees the open attempt to its end. Its whole output is on file, so it does not matter who started it. */
export async function followTurn(work: AgentWork): Promise<Turn> {
  const { folder } = work;
  if (processState(folder) === "unstarted") return { record: {}, failure: INTERRUPTED };

  const name = work.job.agent ?? "";
  // The registration may be gone by now, and the output is that of the entry which ran.
  const entry = work.job.attempts.at(-1)?.portfolio ?? name;
  const { adapter, price } = requireListedAgent(work.desk, entry, work.env, { ephemeral: true });
  const transcript = adapter.transcript();
  const ending = await followProcess(folder, {
    signal: work.signal,
    idleMs: adapter.streams ? readLimits(work.desk).idleMs : undefined,
    isFinished: () => transcript.finished,
    isBusy: () => transcript.usingTool,
    onSilence: (ms) => work.activity(`silent for ${prettyMs(ms, { compact: true })}`),
    onLine: (line) => transcript.read(mask(line)),
    onOverlong: (start) => transcript.miss?.(start),
    printsEvents: adapter.streams,
    onProgress: () => work.activity(transcript.activity ?? ""),
  });
  // A flood is cut first, when its job ends.
  if (ending.how !== "flooded") maskOutput(folder);

  const record = withPrice(recordOf(work, name, adapter, transcript), price);
  const cutShort = transcript.finished ? undefined : failureOf(ending, work.job);
  if (cutShort && cutShort.kind !== "stalled") return { record, failure: cutShort };

  const status = ending.how === "exited" ? ending.status : undefined;
  const conclusion = transcript.conclude({ status, stderr: outputTail(folder, "stderr", STDERR_BYTES) });
  // A runtime may be silent because it waits out an error, and then that error is the cause.
  const explained = "failure" in conclusion && conclusion.failure.kind !== "error";
  if (cutShort && !explained) return { record, failure: cutShort };
  if ("answer" in conclusion) {
    // A transcript misses a line that is too long to read, so only the file tells whether the answer is whole.
    const printed = adapter.runtime === "command" ? printedAnswer(work) : undefined;
    // A secret that came in several events is whole only now.
    const said = printed?.whole_bytes ? printed : { answer: mask(conclusion.answer) };
    return { record, ...said, denials: transcript.denials };
  }

  const { retryAfterMs, resetsAt, ...failure } = conclusion.failure;
  return { record, failure: { ...failure, retry_after_ms: retryAfterMs }, resetsAt };
}

function failureOf(ending: Ending, job: AgentJob): Failure | undefined {
  switch (ending.how) {
    case "interrupted":
      return INTERRUPTED;
    case "timeout":
      return { kind: "timeout", message: `It did not finish within ${job.timeout ?? DEFAULT_TIMEOUT}.` };
    case "stalled":
      return { kind: "stalled", message: "It went silent for longer than the idle limit." };
    case "died":
      return DIED;
    case "flooded":
      return { kind: "flooded", message: `It ${FLOODED}.` };
    case "exited":
      return wasKilled(ending.status) ? DIED : undefined;
    case "lingered":
      return undefined;
  }
}

function recordOf(
  { job, env }: AgentWork,
  agent: string,
  adapter: Adapter,
  transcript: Transcript,
): Turn["record"] {
  const { session: id, usage: printed, estimatedCost } = transcript;
  const startedAt = Date.parse(job.attempts.at(-1)?.started_at ?? "");
  const isSilent = id !== undefined && Object.keys(printed).length === 0;
  const reported = (isSilent && adapter.savedUsage?.(id, env, startedAt)) || printed;

  const sessions = [job.followup?.session, ...job.attempts.map(({ session }) => session)];
  const before = sessions.findLast((session) => session?.id === id && session?.totals)?.totals;

  const totals = adapter.runningTotals.length > 0 ? { ...before, ...reported } : undefined;
  const usage = {
    ...usageOfTurn(reported, adapter.runningTotals, before),
    ...(estimatedCost && { estimated_cost_usd: estimatedCost }),
  };
  return {
    session: id === undefined ? undefined : { agent, id, totals },
    usage: Object.keys(usage).length > 0 ? usage : undefined,
  };
}

interface WritersSession extends ModelChoice {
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
