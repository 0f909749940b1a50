import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import prettyMs from "pretty-ms";
import { digest } from "../../base/names.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import { outputFile } from "../../process/state.ts";
import type { Lock } from "../../store/lock.ts";
import { type Limits, readLimits, showingWait, takeSlot } from "../limits.ts";
import { findJob } from "../records/job.ts";
import type { AgentJob, Job } from "../records/job-schema.ts";
import type { Attempt, Failure, Session } from "../records/result.ts";
import type { AgentWork } from "../work.ts";
import type { Turn } from "./turn.ts";
import {
  admitAttempt,
  findUsageLimit,
  forgetUsageLimit,
  recordUsageLimit,
  statedReset,
} from "./usage-limits.ts";

const RESET_POLL_MS = 500;

/** Waits until an agent may make the job's next attempt. The caller releases the slot. */
export async function admitNextTry(
  work: AgentWork,
): Promise<{ next: Try; slot?: Lock } | { giveUp: Failure }> {
  for (;;) {
    const next = await outwaitUsageLimits(work);
    if ("giveUp" in next) return next;

    if (next.waitMs > 0) {
      work.activity(`${next.after?.kind.replace("_", " ")}: trying again in ${prettyMs(next.waitMs)}`);
      await sleep(next.waitMs, undefined, { signal: work.signal });
    }

    const entry = entryBehind(work, next.agent);
    const slot = await takeAgentSlot(work, entry);
    // The job that had the slot may have met the limit.
    if (admitAttempt(work.env, entry, readLimits(work.desk).backoffMs)) return { next, slot };
    slot?.release();
  }
}

function outwaitUsageLimits(work: AgentWork): Promise<Try | { giveUp: Failure }> {
  const limits = readLimits(work.desk);
  const entries = candidatesFor(work.job).map((agent) => [agent, entryBehind(work, agent)] as const);

  return showingWait(work, async (because) => {
    for (;;) {
      work.signal.throwIfAborted();
      const resets = entries.map(([agent, id]) => [agent, findUsageLimit(work.env, id)?.until ?? 0] as const);
      const next = nextTry(work.job, limits, new Map(resets.filter(([, until]) => until > Date.now())));
      if (!("limited" in next)) return next;

      const time = new Date(next.until).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
      // The choice among candidates waits for all of them.
      if (work.job.candidate !== undefined) {
        return { giveUp: { kind: "usage_limit", message: `It is at its usage limit until ${time}.` } };
      }
      because(`waiting until ${time} for ${next.limited}'s usage limit; to try now: deskmoot agent wake`);
      await sleep(RESET_POLL_MS, undefined, { signal: work.signal });
    }
  });
}

function entryBehind({ desk, job }: AgentWork, agent: string): string {
  return (job.ephemeral ? undefined : findRegistration(desk, agent)?.portfolio) ?? agent;
}

function lastEntry(job: Job | undefined): string | undefined {
  const attempt = job?.attempts.at(-1);
  return attempt?.portfolio ?? attempt?.agent;
}

async function takeAgentSlot(work: AgentWork, entry: string): Promise<Lock | undefined> {
  const size = readLimits(work.desk).agents.get(entry);
  if (size === undefined) return undefined;

  // An agent that calls on itself through Deskmoot would wait for the slot that it holds.
  const caller = work.env.DESKMOOT_JOB;
  if (caller && lastEntry(findJob(work.desk, caller)) === entry) return undefined;

  const reason = `waiting for another job of ${entry} to end`;
  return (await takeSlot(work, { name: `agent-${digest(entry, 12)}`, size, reason })).lock;
}

/** Tells the machine's other runs what the open attempt found out about its agent's usage limit. */
export function shareUsageLimit(work: AgentWork, turn: Turn): void {
  const entry = lastEntry(work.job) ?? "";
  const startedAt = Date.parse(work.job.attempts.at(-1)?.started_at ?? "");

  if (!("failure" in turn)) {
    forgetUsageLimit(work.env, entry, startedAt);
  } else if (turn.failure.kind === "usage_limit") {
    // The message may be hours old, if the attempt outlived its runner.
    const printed = (["stdout", "stderr"] as const).map((name) => statSync(outputFile(work.folder, name)));
    const endedAt = Math.ceil(Math.max(startedAt, ...printed.map(({ mtimeMs }) => mtimeMs)));
    const reset = turn.resetsAt ?? statedReset(turn.failure.message, endedAt);
    recordUsageLimit(work.env, entry, { startedAt, endedAt, reset }, readLimits(work.desk).backoffMs);
  }
}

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
  | "candidate"
  | "agent"
  | "meant_for"
  | "fallbacks"
  | "attempts"
  | "reopened"
  | "retry"
  | "followup"
  | "delegates"
>;

/** Every agent that could do the job is at its usage limit, and this one's ends first. */
interface Wait {
  limited: string;
  until: number;
}

/** The agents that may do a job, the one that has it first. No limit ever brings in another. */
function candidatesFor(job: History): string[] {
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
    case "steered":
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
      if (limited && job.candidate !== undefined) return giveUp;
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
