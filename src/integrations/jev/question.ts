import type { JsonValue } from "@typesafe-ai/sdk";

/** Below this, Jev counts as unsure. */
export const CONFIDENT = 0.75;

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

export interface Answer {
  /** Undefined where the judge chose a label that was not offered. */
  choice: string | undefined;
  confidence: number;
}

export interface Unavailable {
  available: false;
  reason: string;
}

export type Judgment<Name extends string = string> =
  { available: true; model?: string; answers: Record<Name, Answer> } | Unavailable;
