import { describeFindings } from "../../../agents/result.ts";
import { digest } from "../../../base/names.ts";
import type { ReviewAttempt } from "../../../desk/tasks/reviews.ts";
import type { AgentActionName } from "../../../engine/records/agent-job.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import { changedFilesOf, plansOf, type ReviewSubject } from "./subject.ts";

/** The record of a review that a job has finished. */
export function attemptOf(subject: ReviewSubject, job: DoneJob<AgentActionName>): ReviewAttempt {
  const { decision, reconciled } = job.result;
  return {
    id: reviewId(job),
    status: "complete",
    created_at: job.created_at,
    completed_at: job.ended_at,
    reviewer: { address: subject.address, model: job.agent ?? "" },
    ...attemptBasis(subject),
    result: {
      decision: decision === "approved" ? "APPROVE" : decision === "blocked" ? "ESCALATE" : "RETURN",
      rationale: rationaleOf(job),
      ...reconciled,
    },
  };
}

/** What an attempt holds before anybody has judged. */
export function attemptBasis(
  subject: ReviewSubject,
): Pick<ReviewAttempt, "delivery_head" | "routing" | "convention" | "input"> {
  const { brief, setting, routing, checks, gateReferences = [], proofs = [], runtime } = subject;
  const { base, commit } = subject.delivery;
  const { text: _, ...convention } = setting.convention;

  return {
    delivery_head: commit,
    routing,
    convention,
    input: {
      task: { title: brief.title, body: brief.body, done_when: brief.criteria.map((text) => ({ text })) },
      plan_artifacts: plansOf(subject),
      deterministic_gates: [...checks, ...gateReferences],
      executable_proof: proofs,
      runtime: { ...runtime, head: commit },
      implementation: {
        changed_files: changedFilesOf(subject),
        diff_command: `git diff ${base}..${commit}`,
      },
    },
  };
}

export function reviewId({ id, created_at }: Pick<DoneJob, "id" | "created_at">): string {
  return `R-${Date.parse(created_at).toString(36)}-${digest(id, 8)}`;
}

export function rationaleOf({ result }: DoneJob<AgentActionName>): string {
  const points = [...describeFindings(result.findings ?? []), ...(result.questions ?? [])];
  const said = [result.summary, ...points.map((point) => `- ${point}`)].filter(Boolean).join("\n");
  return said || (result.answer ?? "").trim();
}
