import { parseDuration } from "../../../base/time.ts";
import { quoted } from "../../../engine/agent-jobs/wording.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentJob } from "../../../engine/records/job-schema.ts";
import type { End, Run } from "../../../engine/records/run.ts";
import { escalationQuestion } from "../../../engine/records/subtrees.ts";
import { personSection } from "../../tasks/flow/brief.ts";
import { admitOne } from "./bounds.ts";
import { answered } from "./prompts.ts";
import type { Continuation, LegRun } from "./tree-types.ts";
import { cutoffEvent, type TreeWalk } from "./walk.ts";

export function requestEscalation(walk: TreeWalk, coordinator: AgentJob, run: LegRun): void {
  const question = escalationQuestion(run.last?.id);
  const reason = `${run.leg.id} failed: ${run.reason}`;
  const resume = `deskmoot resume ${walk.run.id}`;
  const hint = `${resume} retry ["instructions"]\n${resume} continue\n${resume} abort`;
  requestPause(walk, coordinator.id, { reason, hint, question });
}

/** What a person has said about a failed leg. A retry comes with what to add to the leg's prompt. */
export function escalationAnswer(
  walk: TreeWalk,
  coordinator: AgentJob,
  run: LegRun,
): { waiver: string } | { retry: Prompt } | undefined {
  const question = escalationQuestion(run.last?.id);
  const answer = answerTo(walk, question, coordinator.id);
  if (!answer) return undefined;
  if (answer.verb === "continue") return { waiver: answer.text };

  const message = `A person has ${run.leg.id} tried again.`;
  const event = { id: `retry:${question}`, kind: "delegation_retried", message, job: coordinator.id };
  if (!admitOne(walk, coordinator, event)) return undefined;

  const setback = `## An earlier try failed\n\n${quoted(run.reason ?? "")}`;
  return { retry: [setback, personSection(answer.text)].filter(Boolean) };
}

/** Pauses for a job's `human_questions`, and gives the continuation once they are answered. */
export function askQuestions(walk: TreeWalk, job: AgentJob): Continuation | undefined {
  const question = `questions:${job.id}`;
  const questions = job.result?.human_questions ?? [];
  const asked = questions
    .map(({ id, prompt, choices }) => `${id}: ${prompt}${choices?.length ? ` (${choices.join(" | ")})` : ""}`)
    .join("\n");

  const answer = answerTo(walk, question, job.id);
  if (answer) {
    const message = `The questions of ${job.name} are answered.`;
    const event = { id: `answered:${job.id}`, kind: "delegation_answered", message, job: job.id };
    return admitOne(walk, job, event) ? answered(job, asked, answer.text) : undefined;
  }

  const reason = `${job.agent} asks:\n${asked}`;
  const hint = `deskmoot resume ${walk.run.id} answer "<id>: <your answer>"`;
  requestPause(walk, job.id, { reason, hint, question, needs_answer: true });
  return undefined;
}

type Answer = NonNullable<Run["answers"]>[number];

/** A person's word on a pause. An abort, or a word that came too late, cuts the tree short instead. */
function answerTo(walk: TreeWalk, question: string, job: string): Answer | undefined {
  const { run, plan } = walk;
  const answer = run.answers?.find((each) => each.question === question);
  if (!answer) return undefined;

  const askedAt = run.events?.find(({ id }) => id === question)?.at ?? answer.at;
  const ttl = plan.bounds.escalation_ttl;
  if (Date.parse(answer.at) - Date.parse(askedAt) > parseDuration(ttl)) {
    walk.cutShort(cutoffEvent("delegation_escalation_expired", `Nobody answered within ${ttl}.`, job));
    return undefined;
  }

  if (answer.verb !== "abort") return answer;
  walk.cutShort(cutoffEvent("delegation_aborted", `A person aborted it. ${answer.text}`.trim(), job));
  return undefined;
}

function requestPause(
  walk: TreeWalk,
  job: string,
  pause: Partial<End> & { reason: string; question: string },
): void {
  walk.pending.push({
    pause: { outcome: "paused", ...pause, ttl: walk.plan.bounds.escalation_ttl },
    request: { id: pause.question, kind: "delegation_escalation_requested", message: pause.reason, job },
  });
}
