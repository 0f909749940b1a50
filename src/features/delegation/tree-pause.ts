import { Refusal } from "../../base/refusal.ts";
import type { RunRow, Verb } from "../../engine/records/run.ts";
import { ORCHESTRA_FLOW } from "./flow/options.ts";

/** How a script numbers the questions that it asks itself, once the tree has ended. */
const SCRIPT_QUESTION = /^q\d+$/;

export function isTree({ flow }: RunRow): boolean {
  return flow === ORCHESTRA_FLOW;
}

export function isPausedTree(run: RunRow): boolean {
  const question = run.end?.outcome === "paused" ? run.end.question : undefined;
  return isTree(run) && question !== undefined && !SCRIPT_QUESTION.test(question);
}

/** Nobody will answer it: it was killed, or has waited for longer than `escalation_ttl`. */
export function isGivenUp({ killed, end }: RunRow): boolean {
  return killed !== undefined || end?.expired === true;
}

/** The verb that a paused tree goes on with. One that does not fit the pause is refused. */
export function verbForTree({ id, end }: RunRow, verb: Verb | undefined, text: string | undefined): Verb {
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
