import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { now, randomHex } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { requireListedAgent } from "../../../engine/agent-jobs/agents.ts";
import { rememberLearnings } from "../../../engine/agent-jobs/answer.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { printedAnswer } from "../../../engine/records/answers.ts";
import { jobFolder } from "../../../engine/records/job.ts";
import type { JobResult } from "../../../engine/records/job-schema.ts";
import type { Attempt } from "../../../engine/records/result.ts";
import { requireSite } from "../../../engine/records/run.ts";
import { withPrice } from "../../../engine/records/usage.ts";
import { noticeUncounted, requireCostLeft } from "../../../engine/runs/cost-bound.ts";
import { isAgentWork, type Work } from "../../../engine/work.ts";
import { measureBranch } from "../../../engine/workspaces/delivery.ts";
import { refusedCommit } from "../../../engine/workspaces/workspace.ts";
import { outputFile } from "../../../process/state.ts";
import { leftOutOf, type Receipt, unpackLeftOut } from "../payload.ts";
import type { DispatchRecord } from "./dispatch-record.ts";

/** Puts a receipt's attempts and logs into the Desk. Doing so again adds nothing. */
export function recordAttempts(work: Work, dispatch: DispatchRecord, receipt: Receipt): void {
  for (const [name, log] of Object.entries(receipt.logs)) writeLog(logFolder(work, dispatch, name), log);

  const attempts = receipt.attempts.map((attempt) => asRecorded(work, attempt, receipt.worker));
  work.update((job) => ({
    ...job,
    agent: attempts.at(-1)?.agent ?? job.agent,
    attempts: [...job.attempts.slice(0, dispatch.attempts), ...attempts],
  }));
  for (const notice of receipt.notices) work.notice(notice);
  unpackLeftOut(work, dispatch.parcel, receipt);
}

/** The receipt's result as this machine has it. A writer's commit must be on its branch by now. */
export async function resultOf(work: Work, dispatch: DispatchRecord, receipt: Receipt): Promise<JobResult> {
  const { failure, result: sent } = receipt;
  if (!sent) {
    // The worker knew only what was left of the bound.
    if (failure?.kind === "max-cost") requireCostLeft(work);
    const { kind = "error", message = "The worker gave no result.", hint } = failure ?? {};
    throw new Refusal(kind, `On ${receipt.worker}: ${message}`, { hint });
  }

  const result = { ...sent };
  if (sent.log) result.log = outputFile(logFolder(work, dispatch, basename(dirname(sent.log))), "stdout");
  if (sent.whole_bytes !== undefined) {
    mkdirSync(work.folder, { recursive: true });
    writeFileSync(outputFile(work.folder, "stdout"), sent.answer ?? "");
    Object.assign(result, { whole_bytes: undefined }, printedAnswer(work));
  }

  const { place, code } = work.job;
  if (place?.kind === "branch") {
    // What the gate reads is measured here, whatever the worker says.
    const measured = await measureBranch(requireSite(work.run), place, code && (code.start ?? place.start));
    const { refusal, refused } = sent.delivery ?? {};
    result.delivery = { ...measured, refusal, refused, left_out: leftOutOf(work, dispatch.parcel, receipt) };
  }
  const refused = refusedCommit(work.job, result);
  if (refused) throw new Refusal(refused.kind, refused.message, { hint: refused.hint });

  if (isAgentWork(work)) {
    noticeUncounted(work, work.job.attempts.at(-1)?.usage);
    rememberLearnings(work, result);
  }
  return result;
}

/** The session is in the worker's home, where nothing here can resume it. */
function asRecorded({ desk, env, job }: Work, { session: _, ...attempt }: Attempt, worker: string): Attempt {
  const ended = { ...attempt, worker, ended_at: attempt.ended_at ?? now() };
  if (!isAgentJob(job)) return ended;

  const { name, portfolio, registration, price } = requireListedAgent(desk, job.agent ?? "", env, {
    ephemeral: job.ephemeral,
  });
  const priced = withPrice(ended, attempt.agent === portfolio ? price : undefined);
  return registration && attempt.agent === portfolio ? { ...priced, agent: name, portfolio } : priced;
}

function logFolder({ desk, job }: Work, dispatch: DispatchRecord, name: string): string {
  return jobFolder(desk, job.id, /^\d+$/.test(name) ? String(dispatch.attempts + Number(name)) : name);
}

/** The folder of a process that is over. How it ended is in the job's record. */
function writeLog(folder: string, { stdout, stderr }: Receipt["logs"][string]): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const files = { stdout, stderr, ending: "interrupted\n", id: randomHex(16) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
}
