import * as v from "valibot";
import type { Task } from "../../../desk/tasks/task.ts";

/** What a task asks for. */
export const BriefSchema = v.object({
  title: v.string(),
  body: v.optional(v.string()),
  criteria: v.array(v.string()),
});

export type Brief = v.InferOutput<typeof BriefSchema>;

export function briefSections({ title, body, criteria }: Brief, guidance: string[]): string[] {
  const goal =
    body === undefined ? title : body.includes(title.replace(/…$/, "")) ? body : `${title}\n\n${body}`;
  return [`## Goal\n\n${goal}`, `## Done when\n\n${bullets(criteria)}`, ...guidance.map(personSection)];
}

export function personSection(text: string): string {
  return text && `## From the person in charge\n\n${text}`;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function briefOf({ title, body, done_when }: Task): Brief {
  return { title, body, criteria: done_when.map(({ text }) => text) };
}
