import { describeFindings } from "../../../agents/result.ts";
import { digest } from "../../../base/names.ts";
import type { ReviewAttempt, ReviewResult } from "../../../desk/tasks/reviews.ts";
import type { Script } from "../../../engine/flow.ts";
import type { AgentActionName } from "../../../engine/records/agent-job.ts";
import type { DoneJob, JobResult, JobSpec } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";
import { reviewRequest } from "./prompt.ts";
import { changedFilesOf, plansOf, type ReviewSubject } from "./subject.ts";

/** An agent that is to judge, and the key of its job. */
export type Reviewer = Pick<JobSpec<"review">, "key" | "agent" | "fallbacks" | "notices" | "allow">;

type Judges =
  | { reviewers: Reviewer[]; timeout: string }
  /** A delegation tree starts its reviewers itself, within its own bounds. */
  | { finished: DoneJob<AgentActionName>[] };

interface Recording {
  /** The ids of the objections that have been answered. */
  settles?: string[];
  /** The run does not hold the task. */
  visiting?: true;
  /** What the task shows while the reviewer works. The verdict then takes its place. */
  pending?: ReviewAttempt;
}

/** The one step that reviews a commit. It has each judge's verdict recorded with the task, and gives their jobs. */
export function reviewCommit(
  script: Script,
  subject: ReviewSubject,
  judges: Judges,
  { settles = [], visiting, pending }: Recording = {},
): DoneJob<AgentActionName>[] {
  const record = (review: ReviewAttempt): void => script.record({ kind: "reviewed", review, visiting });
  if (pending) record(pending);

  const jobs =
    "finished" in judges
      ? judges.finished
      : script.all(judges.reviewers.map((reviewer) => reviewJob(subject, reviewer, judges.timeout)));

  for (const job of jobs) {
    const attempt = { ...attemptOf(subject, job), settles: settles.length > 0 ? [...settles] : undefined };
    record(pending ? { ...pending, ...attempt, id: pending.id } : attempt);
  }
  return jobs;
}

/** Decides how far the review must look, and picks among the `candidates`, which are given strongest first. */
export function routeCommit(
  script: Script,
  subject: ReviewSubject,
  { key, task, candidates }: { key: string; task: string; candidates: string[] },
): JobResult<"route">["routed"] {
  const routes = {
    task,
    candidates,
    plan_artifacts: plansOf(subject),
    changed_files: changedFilesOf(subject),
  };
  return script.job({ key, name: "route", action: "route", routes }).result.routed;
}

function reviewJob(
  subject: ReviewSubject,
  { key, ...reviewer }: Reviewer,
  timeout: string,
): JobSpec<"review"> {
  const { commit, base } = subject.delivery;
  return {
    key,
    name: "review",
    action: "review",
    seat: subject.address,
    ...reviewer,
    retry: 1,
    timeout,
    place: { kind: "commit", commit, base },
    ...reviewRequest(subject),
  };
}

export function pendingAttempt(run: Run, subject: ReviewSubject, model: string): ReviewAttempt {
  return {
    id: reviewId(run),
    status: "pending",
    created_at: run.created_at,
    reviewer: { address: subject.address, model },
    ...attemptBasis(subject),
    reconciles: subject.setting.profile || undefined,
  };
}

/** The record of a review that a job has finished. */
function attemptOf(subject: ReviewSubject, job: DoneJob<AgentActionName>): ReviewAttempt {
  return {
    id: reviewId(job),
    status: "complete",
    created_at: job.created_at,
    completed_at: job.ended_at,
    reviewer: { address: subject.address, model: job.agent ?? "" },
    ...attemptBasis(subject),
    result: { decision: verdictOf(job), rationale: rationaleOf(job), ...job.result.reconciled },
  };
}

/** What an attempt holds before anybody has judged. */
function attemptBasis(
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

export function verdictOf({ result: { decision } }: DoneJob<AgentActionName>): ReviewResult["decision"] {
  return decision === "approved" ? "APPROVE" : decision === "blocked" ? "ESCALATE" : "RETURN";
}

export function rationaleOf({ result }: DoneJob<AgentActionName>): string {
  const points = [...describeFindings(result.findings ?? []), ...(result.questions ?? [])];
  const said = [result.summary, ...points.map((point) => `- ${point}`)].filter(Boolean).join("\n");
  return said || (result.answer ?? "").trim();
}
