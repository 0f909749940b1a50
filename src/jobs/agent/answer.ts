import { describeFindings, readResult } from "../../agents/result.ts";
import type { Failure, Job, JobResult } from "../job-schema.ts";

const VERDICTS = ["approved", "changes_requested", "blocked"];
const SETBACKS = ["blocked", "failed"];
const QUOTED_LENGTH = 2000;

export function failingDecisions({ fail_on, code, board }: Job): string[] {
  return fail_on ?? (code || board ? SETBACKS : []);
}

/** A decision that fails the job, because no flow would act on it. The message follows the agent's name. */
export function admittedFailure(job: Job, result: JobResult): Failure | undefined {
  const { decision, summary, findings = [], questions = [], answer = "" } = result;
  if (decision === undefined || !failingDecisions(job).includes(decision)) return undefined;

  const reasons = [summary, ...describeFindings(findings), ...questions].filter(Boolean).join("\n");
  return {
    kind: decision,
    message: `answered "${decision}": ${reasons || answer.slice(-QUOTED_LENGTH).trim()}`,
  };
}

/** What an answer says, or why it must be asked for again. */
export function readAnswer(
  job: Job,
  answer: string,
  prompt: string,
): { result: JobResult } | { malformed: string } {
  const read = readResult(answer, prompt);
  const result = read && "result" in read ? read.result : undefined;
  const fault = read && "malformed" in read ? read.malformed : undefined;

  if (job.action === "review" && !VERDICTS.includes(result?.decision ?? "")) {
    const missing = `The review has no verdict of its own: a decision of ${VERDICTS.join(", ")}.`;
    return { malformed: fault ?? missing };
  }
  // Other actions may answer in plain text, so a second botched result is taken as that.
  const repaired = job.attempts.some(({ failure }) => failure?.kind === "malformed");
  if (fault && job.action === "implement" && !repaired) return { malformed: fault };
  if (!result) return { result: { answer } };

  const questions = [...(result.human_questions ?? []).map(({ prompt }) => prompt), ...(result.needs ?? [])];
  const { decision, summary, findings } = result;
  return {
    result: { answer, decision, summary, findings, questions: questions.length > 0 ? questions : undefined },
  };
}
