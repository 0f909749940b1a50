import * as v from "valibot";
import { describeIssue } from "../../agents/delegation.ts";
import { type AgentResult, countDelegations, describeFindings, readResult } from "../../agents/result.ts";
import { Refusal } from "../../base/refusal.ts";
import { requireFitMemory } from "../../desk/journal/memory-filter.ts";
import { addNote } from "../../desk/journal/note.ts";
import { ReconciledSchema } from "../../desk/tasks/reviews.ts";
import { isJudging, isWriting } from "../records/agent-job.ts";
import type { AgentJob, AgentJobResult } from "../records/job-schema.ts";
import type { Failure } from "../records/result.ts";
import type { AgentWork } from "../work.ts";

const VERDICTS = ["approved", "changes_requested", "blocked"];
const SETBACKS = ["blocked", "failed"];
const QUOTED_LENGTH = 2000;

export function failingDecisions({ fail_on, code, board }: AgentJob): string[] {
  return fail_on ?? (code || board ? SETBACKS : []);
}

/** A decision that fails the job, because no flow would act on it. The message follows the agent's name. */
export function admittedFailure(job: AgentJob, result: AgentJobResult): Failure | undefined {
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
  job: AgentJob,
  answer: string,
  prompt: string,
  lastAnswer = "",
): { result: AgentJobResult } | { malformed: string } {
  const read = readResult(
    answer,
    prompt,
    job.delegates ? { lastAnswer, furtherFields: furtherFields(job) } : undefined,
  );
  const { result, delegations } =
    read && "result" in read ? read : { result: undefined, delegations: undefined };
  const fault = read && "malformed" in read ? read : undefined;

  if (fault?.asks) return { malformed: fault.malformed };
  if (isJudging(job.action) && !delegations && !VERDICTS.includes(result?.decision ?? "")) {
    const missing = `The review has no verdict of its own. It must end with a JSON object whose decision is one of ${VERDICTS.join(", ")}.`;
    return { malformed: fault?.malformed ?? missing };
  }
  // Other actions may answer in plain text, so a second botched result is taken as that.
  const repaired = job.attempts.some(({ failure }) => failure?.kind === "malformed");
  if (fault && isWriting(job.action) && !repaired) return { malformed: fault.malformed };
  if (!result) return { result: { answer } };

  const isVerdict = isJudging(job.action) && !delegations;
  const reconciling = isVerdict ? v.safeParse(ReconciledSchema, result) : undefined;
  if (job.reconciles && reconciling?.issues) {
    const faults = reconciling.issues.map(describeIssue);
    return { malformed: ["The workflow profile needs the whole reconciliation:", ...faults].join("\n- ") };
  }

  const reconciled = reconciling?.success ? reconciling.output : undefined;
  const ignored_delegations = (!job.delegates && countDelegations(result)) || undefined;
  return { result: { answer, ...storedFields(result), reconciled, delegations, ignored_delegations } };
}

/** The answer to a person's own question is free in form, and may be JSON of their design. */
function furtherFields({ name, parent, action }: AgentJob): string[] | undefined {
  if (parent === undefined && name === "ask") return undefined;
  return isJudging(action) ? Object.keys(ReconciledSchema.entries) : [];
}

function storedFields(result: AgentResult): AgentJobResult {
  const { decision, summary, findings, artifact_body, human_questions = [], needs = [] } = result;
  return {
    decision,
    summary,
    findings,
    artifact_body,
    questions: unlessEmpty([...human_questions.map(withChoices), ...needs]),
    human_questions: unlessEmpty(human_questions),
    needs: unlessEmpty(needs),
    changes_made: unlessEmpty(result.changes_made),
    tests_run: unlessEmpty(result.tests_run),
    learnings: unlessEmpty(result.learnings),
  };
}

function withChoices({ prompt, choices = [] }: { prompt: string; choices?: string[] }): string {
  return choices.length > 0 ? `${prompt} (${choices.join(" | ")})` : prompt;
}

function unlessEmpty<Item>(list: Item[] | undefined): Item[] | undefined {
  return list?.length ? list : undefined;
}

/**
 * Makes a result's learnings memories of the agent that gave them. A memory is a note in a journal, so the job
 * needs a workflow. Otherwise, and for a worker that leaves nothing behind, they stay in the result alone.
 */
export function rememberLearnings(work: AgentWork, { learnings = [] }: AgentJobResult): void {
  const { workflow, agent, project, ephemeral } = work.job;
  if (!workflow || ephemeral) return;

  for (const { key, content, scope } of learnings) {
    const body = `${key}: ${content}`;
    const remember = { agent, project: scope === "general" ? undefined : project };
    try {
      requireFitMemory(body);
      addNote(
        work.desk,
        { workflow, author: agent, body, remember },
        { cause: JSON.stringify([remember, body]) },
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      work.notice(`A learning of ${agent} is not remembered. ${error.message}`);
    }
  }
}
