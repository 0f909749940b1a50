import * as v from "valibot";
import type { Answer, Inquiry } from "./question.ts";

const AnswerSchema = v.object({
  choice: v.string(),
  confidence: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
});

const ReplySchema = v.object({ answers: v.record(v.string(), v.unknown()) });

/** A reply's answers, if it has one for every question. Only labels that were offered are kept. */
export function answersIn<Name extends string>(
  reply: unknown,
  questions: Inquiry<Name>["questions"],
): Record<Name, Answer> | undefined {
  if (!v.is(ReplySchema, reply)) return undefined;

  const answers = {} as Record<Name, Answer>;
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
