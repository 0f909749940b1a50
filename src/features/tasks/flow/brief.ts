import * as v from "valibot";
import { AttachmentSchema, type TaskPlan } from "../../../desk/tasks/schema.ts";
import type { Task } from "../../../desk/tasks/task.ts";
import { quoted } from "../../../engine/agent-jobs/wording.ts";
import type { Attachment } from "../../../engine/records/agent-job.ts";

/** What a task asks for. */
export const BriefSchema = v.object({
  title: v.string(),
  body: v.optional(v.string()),
  criteria: v.array(v.string()),
  /** The plan that a person approved. */
  plan: v.optional(v.string()),
  attachments: v.optional(v.array(AttachmentSchema)),
});

export type Brief = v.InferOutput<typeof BriefSchema>;

const PLAN_RULE =
  "The person in charge approved this plan, so the work must follow it, except where they have asked for something else. The author must name each departure from it and give the reason. A review asks for changes if a step is missing, or a departure has no good reason.";

export function briefSections(brief: Brief, guidance: string[]): string[] {
  return [
    `## Goal\n\n${goalOf(brief)}`,
    `## Done when\n\n${bullets(brief.criteria)}`,
    ...(brief.plan ? [`## The approved plan\n\n${PLAN_RULE}\n\n${quoted(brief.plan)}`] : []),
    ...guidance.map(personSection),
  ];
}

export function goalOf({ title, body }: Brief): string {
  return body === undefined ? title : body.includes(title.replace(/…$/, "")) ? body : `${title}\n\n${body}`;
}

export function describePlan({ text, assumptions, questions }: TaskPlan): string {
  const list = (heading: string, items: string[]): string =>
    items.length > 0 ? `${heading}:\n${bullets(items)}` : "";
  return [text, list("Assumptions", assumptions), list("Questions", questions)].filter(Boolean).join("\n\n");
}

/** A file replaces an earlier one of its name. */
export function withAttachments(earlier: Attachment[] | undefined, added: Attachment[]): Attachment[] {
  return [...new Map([...(earlier ?? []), ...added].map((each) => [each.name, each])).values()];
}

/** Files are feedback even without a word. */
export function feedbackWith(text: string | undefined, attached: Attachment[] = []): string | undefined {
  const names = attached.map(({ name }) => name).join(", ");
  return (
    [text?.trim() && text, names && `Newly attached: ${names}`].filter(Boolean).join("\n\n") || undefined
  );
}

export function personSection(text: string): string {
  return text && `## From the person in charge\n\n${text}`;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function briefOf({ title, body, done_when, plan, attachments }: Task): Brief {
  const criteria = done_when.map(({ text }) => text);
  return { title, body, criteria, plan: plan?.approved ? describePlan(plan) : undefined, attachments };
}
