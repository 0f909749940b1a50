import * as v from "valibot";
import type { JudgedAnswer } from "./question.ts";

/** Below this, Jev counts as unsure. */
export const CONFIDENT = 0.75;

/** Who picked the agent for work that named none. `portfolio` means that its order did: the strongest. */
export const AgentChoiceSchema = v.variant("by", [
  v.object({
    agent: v.string(),
    by: v.literal("jev"),
    confidence: v.number(),
    model: v.optional(v.string()),
  }),
  v.object({
    agent: v.string(),
    by: v.literal("portfolio"),
    reason: v.string(),
    unavailable: v.optional(v.boolean()),
  }),
]);

export type AgentChoice = v.InferOutput<typeof AgentChoiceSchema>;

/** The last label of each is the cautious one, which stands where Jev gives none. */
export const ROUTING_QUESTIONS = {
  classification: {
    instructions:
      "How much of the product must a reviewer exercise? Do not judge whether the change is right.",
    criteria: {
      LOCAL: "One narrow path",
      ASSEMBLED: "Parts working together behind an API or in a running program",
      JOURNEY: "What a user does, from start to end",
      SYSTEM: "Several journeys, or the product as a whole",
    },
  },
  behavior_effect: {
    instructions: "Can a user or caller notice this change?",
    criteria: {
      BEHAVIOR_PRESERVING: "No: only the inner structure or the documents change",
      BEHAVIOR_AFFECTING: "Yes: something behaves differently",
    },
  },
  proof_boundary: {
    instructions: "Which is the narrowest place at which the criteria can be shown to hold?",
    criteria: {
      LOCAL_ACCEPTANCE: "An acceptance test of one part",
      ASSEMBLED_API_RUNTIME: "The assembled API or running program",
      INTERLOCKING_ROUTE: "A route on which parts hand work to each other",
      TRAIN: "A whole sequence of such routes",
      USER_JOURNEY: "A user's journey through the product",
    },
  },
  cross_paths: {
    instructions: "How many paths through the product does the change touch?",
    criteria: { SINGLE: "One", MULTIPLE: "More than one" },
  },
  consequence: {
    instructions: "What would a mistake in this change put at risk?",
    criteria: {
      ORDINARY: "Nothing that is hard to put right",
      HIGH_CONSEQUENCE: "Authorization, deletion, stored data, money or security",
    },
  },
  reconciliation: {
    instructions: "Over how much must intent, tests and observed behaviour be compared?",
    criteria: { SINGLE_PATH: "One path", MULTI_PATH_SYSTEM: "Several paths that affect each other" },
  },
  runtime: {
    instructions: "Can a reviewer run the product and watch the changed behaviour?",
    criteria: { AVAILABLE: "Yes", NOT_AVAILABLE: "No, or nothing here shows how" },
  },
};

type Name = keyof typeof ROUTING_QUESTIONS;
type Label<Asked extends Name> = keyof (typeof ROUTING_QUESTIONS)[Asked]["criteria"];

export type Routing = {
  classification: Label<"classification">;
  /** The lowest of the seven answers'; 0 without Jev. */
  confidence: number;
  signals: {
    behaviorEffect: Label<"behavior_effect">;
    proofBoundary: Label<"proof_boundary">;
    crossesMultiplePaths: boolean;
    consequence: Label<"consequence">;
    reconciliation: Label<"reconciliation">;
    runtimeObservation: Label<"runtime">;
  };
};

/** What stands where Jev is not asked. */
export const UNROUTED = routingFrom(undefined);

export function routingFrom(answers: Record<Name, JudgedAnswer> | undefined): Routing {
  const label = <Asked extends Name>(name: Asked) =>
    (answers?.[name].choice ?? Object.keys(ROUTING_QUESTIONS[name].criteria).at(-1)) as Label<Asked>;
  const confidence = answers ? Math.min(...Object.values(answers).map((answer) => answer.confidence)) : 0;

  return {
    classification: confidence < CONFIDENT ? "SYSTEM" : label("classification"),
    confidence,
    signals: {
      behaviorEffect: label("behavior_effect"),
      proofBoundary: label("proof_boundary"),
      crossesMultiplePaths: label("cross_paths") === "MULTIPLE",
      consequence: label("consequence"),
      reconciliation: label("reconciliation"),
      runtimeObservation: label("runtime"),
    },
  };
}
