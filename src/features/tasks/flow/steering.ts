import * as v from "valibot";
import { AttachmentSchema } from "../../../desk/tasks/schema.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";
import { type Brief, BriefSchema, bullets, goalOf, withAttachments } from "./brief.ts";

/** What a person said to a task's run while it was at work. */
export const WordsSchema = v.object({
  id: v.string(),
  text: v.string(),
  attachments: v.optional(v.array(AttachmentSchema)),
  /** The task's new brief, which `text` spells out. */
  amended: v.optional(v.pick(BriefSchema, ["title", "body", "criteria"])),
});

export type Words = v.InferOutput<typeof WordsSchema>;

/** Oldest first. `carried` are those that no driver of an earlier run came to hear. */
export function wordsTo({ steering = [] }: Pick<Run, "steering">, carried: Words[] = []): Words[] {
  return [...carried, ...v.parse(v.array(WordsSchema), steering)];
}

/** Only text reaches an agent at work, so words that bring files count once a turn has begun with them. */
export function hasHeard(
  { briefed = [], heard = [] }: Job<"implement">,
  { id, attachments }: Words,
): boolean {
  return briefed.includes(id) || (heard.includes(id) && !attachments);
}

/** For a job whose prompt holds these words, so that the engine does not repeat them. */
export function briefedOn(words: Words[]): { briefed?: string[] } {
  const ids = words.map(({ id }) => id);
  return ids.length > 0 ? { briefed: ids } : {};
}

export function briefAfter(brief: Brief, words: Words[]): Brief {
  let current = brief;
  for (const { amended, attachments } of words) {
    if (amended) current = { ...current, ...amended, body: amended.body };
    if (attachments) current = { ...current, attachments: withAttachments(current.attachments, attachments) };
  }
  return current;
}

/** An amendment lives on in the brief, where a later one can replace it. */
export function guidanceIn(words: Words[]): string[] {
  return words.flatMap(({ text, amended }) => (amended ? [] : text));
}

export function amendmentTo(brief: Brief): Omit<Words, "id"> {
  const { title, body, criteria } = brief;
  const text = `The task was amended. This replaces its earlier goal and criteria.\n\nGoal:\n${goalOf(brief)}\n\nDone when:\n${bullets(criteria)}`;
  return { text, amended: { title, body, criteria } };
}
