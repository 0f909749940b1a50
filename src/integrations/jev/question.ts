import type { JsonValue } from "@typesafe-ai/sdk";
import * as v from "valibot";

export interface Question {
  instructions: string;
  /** Each label that may be chosen, and what it means. */
  criteria: Record<string, string>;
}

/** What a judge is shown, and what it is asked about that. */
export interface Inquiry<Name extends string = string> {
  state: Record<string, JsonValue | undefined | object>;
  questions: Record<Name, Question>;
  /** The field of `state` that holds, under each question's name, what only that question is about. */
  subjectsIn?: string;
}

export interface JudgedAnswer {
  /** Undefined where the judge chose a label that was not offered. */
  choice: string | undefined;
  confidence: number;
}

export interface Unavailable {
  available: false;
  reason: string;
}

export type Judgment<Name extends string = string> =
  { available: true; model?: string; answers: Record<Name, JudgedAnswer> } | Unavailable;

const AnswerSchema = v.object({
  choice: v.string(),
  confidence: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
});

const ReplySchema = v.object({ answers: v.record(v.string(), v.unknown()) });

/** A reply's answers, if it has one for every question. Only labels that were offered are kept. */
export function answersIn<Name extends string>(
  reply: unknown,
  questions: Inquiry<Name>["questions"],
): Record<Name, JudgedAnswer> | undefined {
  if (!v.is(ReplySchema, reply)) return undefined;

  const answers = {} as Record<Name, JudgedAnswer>;
  for (const name of Object.keys(questions) as Name[]) {
    const given = reply.answers[name];
    if (!v.is(AnswerSchema, given)) return undefined;

    const offered = Object.hasOwn(questions[name].criteria, given.choice);
    answers[name] = offered
      ? { choice: given.choice, confidence: given.confidence }
      : { choice: undefined, confidence: 0 };
  }
  return answers;
}
