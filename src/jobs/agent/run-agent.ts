import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import prettyMs from "pretty-ms";
import { Refusal } from "../../store/refusal.ts";
import { attemptFolder, findJob } from "../job.ts";
import type { JobResult } from "../job-schema.ts";
import { readLimits } from "../limits.ts";
import type { Outcome, Work } from "../work.ts";
import { openWorkspace, refusedCommit, type Workspace } from "../workspaces/workspace.ts";
import { admittedFailure, failingDecisions, readAnswer } from "./answer.ts";
import { reportCheckoutChanges } from "./checkout-watch.ts";
import { noticeUncounted, requireCostLeft } from "./cost-bound.ts";
import { launchAgent } from "./launch.ts";
import { rememberLearnings } from "./learnings.ts";
import { nextTry } from "./next-try.ts";
import { LONG_PROMPT_FILE } from "./prompt.ts";
import { followTurn, type Turn } from "./turn.ts";

/** Runs an agent until it has answered, or no further attempt is worth making. */
export async function runAgent(work: Work): Promise<Outcome> {
  // An agent that outlived its runner holds the workspace, so it is heard out first.
  let turn = work.openAttempt ? await followTurn(work) : undefined;
  let result = turn && settle(work, turn);

  const workspace = await openWorkspace(work);
  try {
    for (;;) {
      while (!result) {
        await startNextTry(work, workspace);
        turn = await followTurn(work);
        result = settle(work, turn);
      }

      // The attempt stays open until its work is secured, so a failure here does not pay for it twice.
      const secured = { ...result, ...(await workspace.collect()) };
      const failure = refusedCommit(work.job, secured);
      if (!failure) {
        rememberLearnings(work, secured);
        reportIgnoredDelegations(work, secured);
        return { result: secured, attempt: turn?.record };
      }
      work.endAttempt({ ...turn?.record, failure });
      result = undefined;
    }
  } finally {
    await Promise.all([workspace.close(), reportCheckoutChanges(work)]);
  }
}

/** Gives the turn's result, or records why it has none. */
function settle(work: Work, turn: Turn): JobResult | undefined {
  if ("failure" in turn) {
    work.endAttempt({ ...turn.record, failure: turn.failure });
    return undefined;
  }

  noticeUncounted(work, turn.record.usage);
  const read = readAnswer(work.job, turn.answer, promptsGiven(work), lastAnswer(work));
  const failure =
    "result" in read
      ? admittedFailure(work.job, read.result)
      : { kind: "malformed", message: read.malformed };
  if ("result" in read && !failure) {
    const denials = turn.denials.length > 0 ? turn.denials : undefined;
    return { ...read.result, whole_bytes: turn.whole_bytes, denials };
  }

  work.endAttempt({ ...turn.record, failure });
  return undefined;
}

function reportIgnoredDelegations(work: Work, { ignored_delegations }: JobResult): void {
  if (!ignored_delegations) return;

  const { name, ephemeral } = work.job;
  const reason = ephemeral ? "an ephemeral worker cannot delegate" : "this job may not delegate";
  work.notice(`The delegations of ${name} were ignored: ${reason}.`);
}

/** A repair request is short, but its session still holds the first prompt, which the agent may echo. */
function promptsGiven({ desk, job }: Work): string {
  const files = job.attempts.flatMap((_, index) =>
    ["input", LONG_PROMPT_FILE].map((name) => join(attemptFolder(desk, job.id, index + 1), name)),
  );
  return [...new Set(files.filter(existsSync).map((file) => readFileSync(file, "utf8")))].join("\n");
}

/** What a coordinator delegated in the turn before this one, in its own words. */
function lastAnswer({ desk, job }: Work): string | undefined {
  const before = job.continuation && job.parent ? findJob(desk, job.parent)?.result : undefined;
  return before?.delegations && before.answer;
}

async function startNextTry(work: Work, workspace: Workspace): Promise<void> {
  work.signal.throwIfAborted();
  const next = nextTry(work.job, readLimits(work.desk));
  if ("giveUp" in next) {
    const { kind, message, hint } = next.giveUp;
    const { agent, action } = work.job;
    const verb = action === "ask" ? "answer" : action;
    const subject = failingDecisions(work.job).includes(kind) ? agent : `${agent} could not ${verb}:`;
    throw new Refusal(kind, `${subject} ${message}`, { hint });
  }

  if (next.relieves) {
    work.notice(`${next.relieves} is at its limit, so ${next.agent} takes over with the work so far.`);
  } else if (next.waitMs > 0) {
    work.activity(`${next.after?.kind.replace("_", " ")}: trying again in ${prettyMs(next.waitMs)}`);
    await sleep(next.waitMs, undefined, { signal: work.signal });
  }
  requireCostLeft(work);
  await launchAgent(work, next, workspace);
}
