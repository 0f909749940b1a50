import type { Limits } from "../limits.ts";
import type { Attempt, Failure, Session } from "../records/attempt.ts";
import type { AgentJob } from "../records/job-schema.ts";

const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_REQUESTED_WAIT_MS = 15 * 60_000;
const MOST_STALLS = 3;
const REPAIRS_OF_A_SET = 2;
const RATE_LIMITS_BEFORE_HANDOVER = 3;

/** Refusals by the model's service. With no output, such an attempt's session holds nothing worth resuming. */
const REFUSED = ["rate_limit", "outage", "usage_limit", "login"];

/** A session that has outgrown its model would fail in the same way at every resume. */
const ENDS_SESSION = ["lost_session", "token_limit"];

export interface Try {
  agent: string;
  session?: Session;
  waitMs: number;
  /** How the attempt before this one ended. */
  after?: Failure;
  /** The agent that had the job until now, if that is another. */
  relieves?: string;
}

type History = Pick<
  AgentJob,
  "agent" | "meant_for" | "fallbacks" | "attempts" | "reopened" | "retry" | "followup" | "delegates"
>;

/** Every agent that could do the job is at its usage limit, and this one's ends first. */
interface Wait {
  limited: string;
  until: number;
}

/** The agents that may do a job, the one that has it first. No limit ever brings in another. */
export function candidatesFor(job: History): string[] {
  const first = job.meant_for ?? job.attempts[0]?.agent;
  return [...new Set([job.agent ?? "", ...(job.fallbacks ?? []), ...(first === undefined ? [] : [first])])];
}

/**
 * What to do about a job that has no answer yet. It reads only the record and `resets`, which says until when
 * agents are at their usage limits, so any runner decides alike.
 */
export function nextTry(
  job: History,
  limits: Limits,
  resets: ReadonlyMap<string, number> = new Map(),
): Try | Wait | { giveUp: Failure } {
  const wanted = tryByHistory(job, limits);
  if ("giveUp" in wanted) return wanted;

  const recent = job.attempts.slice(job.reopened?.after ?? 0);
  const refusals = (agent: string): number =>
    recent.filter((attempt) => attempt.agent === agent && attempt.failure?.kind === "usage_limit").length;
  // An empty account never resets.
  const hopeful = [wanted.agent, ...candidatesFor(job)].filter((agent) => refusals(agent) <= limits.retries);
  const { after } = wanted;
  if (after && hopeful.length === 0) return { giveUp: after };

  const agent = hopeful.find((name) => !resets.has(name));
  if (agent === wanted.agent) return wanted;
  if (agent !== undefined) {
    const relieves = agent === job.agent ? undefined : job.agent;
    return { agent, session: sessionOf(job, agent), waitMs: 0, after, relieves };
  }

  const waits = hopeful.map((limited) => ({ limited, until: resets.get(limited) ?? 0 }));
  return waits.reduce((earliest, wait) => (wait.until < earliest.until ? wait : earliest));
}

function tryByHistory(job: History, limits: Limits): Try | { giveUp: Failure } {
  const agent = job.agent ?? "";
  const recent = job.attempts.slice(job.reopened?.after ?? 0);
  const after = job.attempts.at(-1)?.failure;
  const again = (waitMs = 0): Try => ({ agent, session: sessionOf(job, agent), waitMs, after });
  if (!after || recent.length === 0) return again();

  const count = (...kinds: string[]): number =>
    recent.filter((attempt) => attempt.agent === agent && kinds.includes(attempt.failure?.kind ?? "")).length;
  // By the time a person retries, the agent that had the job first may be under its limit again.
  const successor = candidatesFor(job).find((name) => !recent.some((attempt) => attempt.agent === name));
  const handOver = (to: string): Try => ({
    agent: to,
    session: sessionOf(job, to),
    waitMs: 0,
    after,
    relieves: agent,
  });
  const giveUp = { giveUp: after };

  switch (after.kind) {
    case "interrupted":
      return again();
    case "usage_limit":
      return successor ? handOver(successor) : again();
    case "rate_limit":
    case "outage":
    case "stalled":
    case "died": {
      const failures = count("rate_limit", "outage", "stalled", "died");
      const spent = failures > limits.retries || count("stalled", "died") > MOST_STALLS;
      const limited =
        after.kind === "rate_limit" && (spent || count("rate_limit") >= RATE_LIMITS_BEFORE_HANDOVER);
      if (successor && limited) return handOver(successor);
      return spent ? giveUp : again(backoff(failures, after, limits));
    }
    case "lost_session":
      return count(after.kind) > 1 ? giveUp : again();
    case "token_limit":
      return count(after.kind) > Math.max(job.retry ?? 0, 1) ? giveUp : again();
    case "malformed":
      return count(after.kind) > (job.delegates ? REPAIRS_OF_A_SET : 1) ? giveUp : again();
    case "blocked":
    case "changes_requested":
    case "login":
    case "sandbox":
      return giveUp;
    default:
      return count("error", "timeout", "flooded", "failed", "uncommitted", after.kind) > (job.retry ?? 0)
        ? giveUp
        : again();
  }
}

function backoff(failures: number, last: Failure, limits: Limits): number {
  const doubled = Math.min(
    limits.backoffMs * 2 ** (failures - 1),
    Math.max(LONGEST_BACKOFF_MS, limits.backoffMs),
  );
  return Math.max(doubled, Math.min(last.retry_after_ms ?? 0, LONGEST_REQUESTED_WAIT_MS));
}

function sessionOf(job: History, agent: string): Session | undefined {
  const worthResuming = ({ session, failure, usage }: Attempt): boolean =>
    session !== undefined && (!REFUSED.includes(failure?.kind ?? "") || Boolean(usage?.output_tokens));

  for (const attempt of job.attempts.toReversed()) {
    if (attempt.agent !== agent) continue;
    if (ENDS_SESSION.includes(attempt.failure?.kind ?? "")) return undefined;
    if (worthResuming(attempt)) return attempt.session;
  }
  return job.followup?.session.agent === agent ? job.followup.session : undefined;
}
