import { Refusal } from "../../base/refusal.ts";
import { ORCHESTRA_FLOW } from "../../features/delegation/run-options.ts";
import type { RootRow, Verb } from "../records/run.ts";

/** How a script numbers the questions that it asks itself, once the tree has ended. */
const SCRIPT_QUESTION = /^q\d+$/;

export function isTree({ flow }: RootRow): boolean {
  return flow === ORCHESTRA_FLOW;
}

export function isPausedTree(root: RootRow): boolean {
  const question = root.end?.outcome === "paused" ? root.end.question : undefined;
  return isTree(root) && question !== undefined && !SCRIPT_QUESTION.test(question);
}

/** Nobody will answer it: it was killed, or has waited for longer than `escalation_ttl`. */
export function isGivenUp({ killed, end }: RootRow): boolean {
  return killed !== undefined || end?.expired === true;
}

/** The verb that a paused tree goes on with. One that does not fit the pause is refused. */
export function verbForTree({ id, end }: RootRow, verb: Verb | undefined, text: string | undefined): Verb {
  if (verb === "abort" || end?.expired) return "abort";

  if (end?.needs_answer) {
    if ((verb ?? "answer") === "answer" && text !== undefined) return "answer";
    throw new Refusal("needs-answer", `Run ${id} waits for an answer. ${end.reason}`, {
      hint: end.hint ?? `deskmoot resume ${id} answer "<your answer>"`,
    });
  }

  if (verb !== "answer") return verb ?? "retry";
  throw new Refusal("no-question", `Run ${id} asked no question: it is paused because a job failed.`, {
    hint: `deskmoot resume ${id} retry|continue|abort ["<instructions>"]`,
  });
}
