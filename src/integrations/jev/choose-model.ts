import { askJev } from "./client.ts";
import type { Routing } from "./flow.ts";
import { CONFIDENT } from "./question.ts";

interface ModelRequest {
  /** Strongest first, and at least one. Only ids and descriptions are sent. */
  candidates: readonly { id: string; description?: string | undefined }[];
  /** What is to be done: a seat and its tasks, a goal or a stage. It is sent as it is. */
  work: string | object;
  routing?: Pick<Routing, "confidence"> | undefined;
}

/** What Jev said, which is not what was chosen if it was unsure. */
export type Selection =
  | { available: true; model?: string; selected_model: string; confidence: number }
  | { available: false; reason: string };

/** The weakest candidate that Jev is sure will do, else the strongest. Never throws. */
export async function chooseModel(
  { candidates, work, routing }: ModelRequest,
  env: NodeJS.ProcessEnv,
): Promise<{ id: string; selection: Selection }> {
  const strongest = candidates[0]?.id ?? "";
  const unadvised = (reason: string) => ({ id: strongest, selection: { available: false as const, reason } });

  if (candidates.length < 2) return unadvised("There is no other candidate.");
  if (routing && routing.confidence < CONFIDENT) return unadvised("The review's routing is unsure.");

  const ranked = candidates.map(({ id, description }, index) => [
    id,
    `Rank ${index + 1} of ${candidates.length}. ${description ?? ""}`.trim(),
  ]);
  const model = {
    instructions: "Which is the weakest model that can do this work well? Rank 1 is the strongest.",
    criteria: Object.fromEntries(ranked),
  };
  const judgment = await askJev({ state: { work, routing }, questions: { model } }, env);
  if (!judgment.available) return unadvised(judgment.reason);

  const { choice, confidence } = judgment.answers.model;
  if (choice === undefined) return unadvised("Jev named a model that is no candidate.");
  return {
    id: confidence < CONFIDENT ? strongest : choice,
    selection: {
      available: true,
      ...(judgment.model && { model: judgment.model }),
      selected_model: choice,
      confidence,
    },
  };
}
