import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import { gitDirAt } from "../../git/layout.ts";
import { verbOf } from "../records/agent-job.ts";
import { attemptFolder, findJob } from "../records/job.ts";
import { type AgentJobResult, agentResultOf } from "../records/job-schema.ts";
import type { Attempt, Failure } from "../records/result.ts";
import { noticeUncounted, requireCostLeft } from "../runs/cost-bound.ts";
import type { AgentWork } from "../work.ts";
import { saveThrowawayWork } from "../workspaces/left-out.ts";
import { openWorkspace, refusedCommit } from "../workspaces/workspace.ts";
import { admitNextTry, shareUsageLimit, type Try } from "./admission.ts";
import { admittedFailure, failingDecisions, readAnswer, rememberLearnings } from "./answer.ts";
import { launchAgent, reportCheckoutChanges } from "./launch.ts";
import { LONG_PROMPT_FILE } from "./prompt.ts";
import { followTurn, type Turn } from "./turn.ts";

/** Runs an agent until it has answered, or no further attempt is worth making. */
export async function runAgent(
  work: AgentWork,
): Promise<{ result: AgentJobResult; attempt?: Partial<Attempt> }> {
  // An agent that outlived its runner holds the workspace, so it is heard out first.
  let turn = work.openAttempt ? await followTurn(work) : undefined;
  const { place } = work.job;
  let result = turn && settle(work, turn, place?.kind === "branch" ? place.worktree : undefined);

  const workspace = await openWorkspace(work);
  try {
    for (;;) {
      while (!result) {
        const admitted = await admitNextTry(work);
        if ("giveUp" in admitted) throw refusalOver(work, admitted.giveUp);
        try {
          requireCostLeft(work);
          noteHandover(work, admitted.next);
          await launchAgent(work, admitted.next, workspace, admitted.slot);
          turn = await followTurn(work);
          if (admitted.next.session) turn = asResumed(turn);
          result = settle(work, turn, workspace.cwd);
        } finally {
          // Only now, so that the next in line knows of a usage limit that this attempt met.
          admitted.slot?.release();
        }
      }

      // The attempt stays open until its work is secured, so a failure here does not pay for it twice.
      const secured = {
        ...result,
        ...(await workspace.collect(turn?.record, result.summary ?? result.answer)),
      };
      const failure = refusedCommit(work.job, secured);
      if (!failure) {
        await keepThrowawayWork(work, workspace.cwd);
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

/** An agent that may edit a commit does so in a worktree that goes with the job. */
async function keepThrowawayWork(work: AgentWork, cwd: string): Promise<void> {
  const { place, autonomy = "read" } = work.job;
  const started = work.openAttempt?.started_at;
  if (place?.kind !== "commit" || autonomy === "read" || !started || !gitDirAt(cwd)) return;

  const saved = await saveThrowawayWork(work.desk, cwd, Date.parse(started));
  if (saved) work.notice(saved.notice);
}

/** A runtime that fails before it names the session could not take it up, as when it is another runtime's. */
function asResumed(turn: Turn): Turn {
  if (!("failure" in turn) || turn.failure.kind !== "error" || turn.record.session) return turn;
  return { ...turn, failure: { ...turn.failure, kind: "lost_session" } };
}

/** Gives the turn's result, or records why it has none. */
function settle(work: AgentWork, turn: Turn, cwd: string | undefined): AgentJobResult | undefined {
  shareUsageLimit(work, turn);
  if ("failure" in turn) {
    if (turn.record.usage) noticeUncounted(work, turn.record.usage);
    work.endAttempt({ ...turn.record, failure: lostFolder(cwd, turn.failure) ?? turn.failure });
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

/** An agent that fails because its folder was deleted is not at fault. */
function lostFolder(cwd: string | undefined, { kind }: Failure): Failure | undefined {
  if (kind !== "error" || cwd === undefined || existsSync(cwd)) return undefined;
  return { kind: "died", message: `Its folder ${cwd} was deleted.` };
}

function reportIgnoredDelegations(work: AgentWork, { ignored_delegations }: AgentJobResult): void {
  if (!ignored_delegations) return;

  const { name, ephemeral } = work.job;
  const reason = ephemeral ? "an ephemeral worker cannot delegate" : "this job may not delegate";
  work.notice(`The delegations of ${name} were ignored: ${reason}.`);
}

/** A repair request is short, but its session still holds the first prompt, which the agent may echo. */
function promptsGiven({ desk, job }: AgentWork): string {
  const files = job.attempts.flatMap((_, index) =>
    ["input", LONG_PROMPT_FILE].map((name) => join(attemptFolder(desk, job.id, index + 1), name)),
  );
  return [...new Set(files.filter(existsSync).map((file) => readFileSync(file, "utf8")))].join("\n");
}

/** What a coordinator delegated in the turn before this one, in its own words. */
function lastAnswer({ desk, job }: AgentWork): string | undefined {
  const parent = job.continuation && job.parent ? findJob(desk, job.parent) : undefined;
  const before = parent && agentResultOf(parent);
  return before?.delegations && before.answer;
}

function refusalOver({ job }: AgentWork, { kind, message, hint }: Failure): Refusal {
  const verb = verbOf(job.action);
  const subject = failingDecisions(job).includes(kind) ? job.agent : `${job.agent} could not ${verb}:`;
  return new Refusal(kind, `${subject} ${message}`, { hint });
}

function noteHandover(work: AgentWork, { agent, relieves }: Try): void {
  if (!relieves) return;
  if (work.job.attempts.length === 0) work.update((job) => ({ ...job, meant_for: relieves }));
  work.notice(`${relieves} is at its limit, so ${agent} takes over with the work so far.`);
}
