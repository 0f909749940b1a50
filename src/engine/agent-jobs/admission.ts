import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import prettyMs from "pretty-ms";
import { digest } from "../../base/names.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import { outputFile } from "../../process/state.ts";
import type { Lock } from "../../store/lock.ts";
import { readLimits } from "../limits.ts";
import type { Failure } from "../records/attempt.ts";
import { findJob } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import { takeSlot } from "../slots.ts";
import { showingWait } from "../waiting.ts";
import type { AgentWork } from "../work.ts";
import { candidatesFor, nextTry, type Try } from "./next-try.ts";
import { statedReset } from "./reset-time.ts";
import type { Turn } from "./turn.ts";
import { admitAttempt, findUsageLimit, forgetUsageLimit, recordUsageLimit } from "./usage-limits.ts";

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
