import prettyMs from "pretty-ms";
import type { Adapter, Transcript } from "../../agents/adapter.ts";
import type { ModelChoice } from "../../agents/arguments.ts";
import { mask } from "../../base/secrets/mask.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import { wasKilled } from "../../git/process.ts";
import { type Ending, FLOODED, followProcess, lineReader } from "../../process/follow.ts";
import { returnLogin } from "../../process/sandbox/login-copies.ts";
import { outputTail, processState } from "../../process/state.ts";
import { maskOutput } from "../../process/trim.ts";
import type { Store } from "../../store/store.ts";
import { DEFAULT_TIMEOUT, readLimits } from "../limits.ts";
import { isAgentJob } from "../records/agent-job.ts";
import { printedAnswer } from "../records/answers.ts";
import { attemptFolder, readJobs } from "../records/job.ts";
import type { AgentJob, Job } from "../records/job-schema.ts";
import { type Attempt, DIED, type Failure, type Session } from "../records/result.ts";
import { usageOfTurn, withPrice } from "../records/usage.ts";
import type { AgentWork } from "../work.ts";
import { requireListedAgent } from "./agents.ts";
import { assignmentOf } from "./assignment.ts";
import { noteHeard, STEERED, SteeringRelay, steeringBeyond } from "./steering.ts";

const STDERR_BYTES = 4000;
const INTERRUPTED: Failure = { kind: "interrupted", message: "The attempt was interrupted." };

/** How one attempt of an agent ended. */
export type Turn = { record: Pick<Attempt, "session" | "usage" | "under_way"> } & (
  | { answer: string; whole_bytes?: number; denials: string[] }
  | { failure: Failure; resetsAt?: number }
);

/** Sees the open attempt to its end. Its whole output is on file, so it does not matter who started it. */
export async function followTurn(work: AgentWork): Promise<Turn> {
  if (processState(work.folder) === "unstarted") return { record: {}, failure: INTERRUPTED };

  // The registration may be gone by now, and the output is that of the entry which ran.
  const entry = work.job.attempts.at(-1)?.portfolio ?? work.job.agent ?? "";
  const { adapter, price } = requireListedAgent(work.desk, entry, work.env, { ephemeral: true });
  const transcript = adapter.transcript();
  const relay = new SteeringRelay(work, adapter, transcript);
  const turn = await readTurn(work, adapter, transcript, relay);
  return withSteering(work, { ...turn, record: withPrice(turn.record, price) }, relay);
}

/** Notes which of a person's words the turn heard. An answer that came before some of them is not the last. */
function withSteering(work: AgentWork, turn: Turn, { hasReplied, known }: SteeringRelay): Turn {
  const { session, usage } = turn.record;
  const isSteered = "failure" in turn ? turn.failure === STEERED : steeringBeyond(work, known).length > 0;

  if ("failure" in turn && !hasReplied) {
    // The prompt may not have reached the session, so the next attempt starts from where this one did.
    if (isSteered) return { ...turn, record: { usage } };
    const heard = earlierSession(work.job, session?.id)?.heard;
    return { ...turn, record: { usage, session: session && { ...session, heard } } };
  }

  noteHeard(work, known);
  const record = { usage, session: session && { ...session, heard: known.length > 0 ? known : undefined } };
  return isSteered ? { record: { ...record, under_way: true }, failure: STEERED } : { ...turn, record };
}

function earlierSession({ followup, attempts }: AgentJob, id: string | undefined): Session | undefined {
  return [followup, ...attempts].findLast((each) => each?.session?.id === id)?.session;
}

async function readTurn(
  work: AgentWork,
  adapter: Adapter,
  transcript: Transcript,
  relay: SteeringRelay,
): Promise<Turn> {
  const { folder } = work;
  const ending = await followProcess(folder, {
    signal: work.signal,
    idleMs: adapter.streams ? readLimits(work.desk).idleMs : undefined,
    isFinished: () => transcript.finished,
    isBusy: () => transcript.usingTool,
    onSilence: (ms) => work.activity(`silent for ${prettyMs(ms, { compact: true })}`),
    onLine(line) {
      transcript.read(mask(line));
      relay.read(line);
    },
    mustStop: () => relay.mustStop(),
    onOverlong: (start) => transcript.miss?.(start),
    printsEvents: adapter.streams,
    onProgress: () => work.activity(transcript.activity ?? ""),
  });
  returnLogin(folder);
  // A flood is cut first, when its job ends.
  if (ending.how !== "flooded") maskOutput(folder);

  const record = recordOf(work, work.job.agent ?? "", adapter, transcript);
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
    case "stopped":
      return STEERED;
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
