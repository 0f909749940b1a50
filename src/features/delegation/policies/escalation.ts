import { quoted } from "../../../engine/agent-jobs/quoted.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentJob } from "../../../engine/records/job-schema.ts";
import { escalationQuestion } from "../../../engine/records/settled.ts";
import { personSection } from "../../tasks/flow/brief.ts";
import { admitOne } from "../tree/admission.ts";
import type { Survey } from "../tree/survey.ts";
import type { LegRun } from "../tree/types.ts";
import { hear } from "./pause.ts";

export function requestEscalation(survey: Survey, coordinator: AgentJob, run: LegRun): void {
  const question = escalationQuestion(run.last?.id);
  const reason = `${run.leg.id} failed: ${run.reason}`;
  const resume = `deskmoot resume ${survey.run.id}`;
  const hint = `${resume} retry ["instructions"]\n${resume} continue\n${resume} abort`;

  survey.wishes.push({
    pause: { outcome: "paused", reason, hint, question, ttl: survey.plan.bounds.escalation_ttl },
    request: { id: question, kind: "delegation_escalation_requested", message: reason, job: coordinator.id },
  });
}

/** What a person has said about a failed leg. A retry comes with what to add to the leg's prompt. */
export function hearEscalation(
  survey: Survey,
  coordinator: AgentJob,
  run: LegRun,
): { waiver: string } | { retry: Prompt } | undefined {
  const question = escalationQuestion(run.last?.id);
  const answer = hear(survey, question, coordinator.id);
  if (!answer) return undefined;
  if (answer.verb === "continue") return { waiver: answer.text };

  const message = `A person has ${run.leg.id} tried again.`;
  const event = { id: `retry:${question}`, kind: "delegation_retried", message, job: coordinator.id };
  if (!admitOne(survey, coordinator, event)) return undefined;

  const setback = `## An earlier try failed\n\n${quoted(run.reason ?? "")}`;
  return { retry: [setback, personSection(answer.text)].filter(Boolean) };
}
