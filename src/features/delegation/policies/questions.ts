import type { AgentJob } from "../../../engine/records/job-schema.ts";
import { answered } from "../prompts/continuation.ts";
import { admitOne } from "../tree/admission.ts";
import type { Survey } from "../tree/survey.ts";
import type { Sequel } from "../tree/types.ts";
import { hear } from "./pause.ts";

/** Pauses for a job's `human_questions`, and gives the continuation once they are answered. */
export function askQuestions(survey: Survey, job: AgentJob): Sequel | undefined {
  const question = `questions:${job.id}`;
  const questions = job.result?.human_questions ?? [];
  const asked = questions
    .map(({ id, prompt, choices }) => `${id}: ${prompt}${choices?.length ? ` (${choices.join(" | ")})` : ""}`)
    .join("\n");

  const answer = hear(survey, question, job.id);
  if (answer) {
    const message = `The questions of ${job.name} are answered.`;
    const event = { id: `answered:${job.id}`, kind: "delegation_answered", message, job: job.id };
    return admitOne(survey, job, event) ? answered(job, asked, answer.text) : undefined;
  }

  const reason = `${job.agent} asks:\n${asked}`;
  const hint = `deskmoot resume ${survey.run.id} answer "<id>: <your answer>"`;
  survey.wishes.push({
    pause: {
      outcome: "paused",
      reason,
      hint,
      question,
      needs_answer: true,
      ttl: survey.plan.bounds.escalation_ttl,
    },
    request: { id: question, kind: "delegation_escalation_requested", message: reason, job: job.id },
  });
  return undefined;
}
