import * as v from "valibot";
import type { Refusal } from "../../base/refusal.ts";

const text = v.optional(v.string());
const count = v.optional(v.number());

const UsageSchema = v.looseObject({
  input_tokens: count,
  output_tokens: count,
  cost_usd: count,
  /** For tokens that `cost_usd` leaves out, because the attempt was cut short. Only bounds count it. */
  estimated_cost_usd: count,
});

export const SessionSchema = v.looseObject({
  agent: v.string(),
  id: v.string(),
  /** What the runtime last reported for the whole session, where it counts that way. */
  totals: v.optional(UsageSchema),
});

export const FailureSchema = v.looseObject({
  kind: v.string(),
  message: v.string(),
  hint: text,
  retry_after_ms: count,
});

export const AttemptSchema = v.looseObject({
  agent: text,
  /** The portfolio entry behind a registered agent, which outlasts the registration. */
  portfolio: text,
  /** The worker of a fleet that made it. */
  worker: text,
  started_at: v.string(),
  ended_at: text,
  session: v.optional(SessionSchema),
  usage: v.optional(UsageSchema),
  failure: v.optional(FailureSchema),
});
export type Attempt = v.InferOutput<typeof AttemptSchema>;
export type Failure = v.InferOutput<typeof FailureSchema>;
export type Session = v.InferOutput<typeof SessionSchema>;
export type Usage = v.InferOutput<typeof UsageSchema>;

export function failureFrom({ code, message, hint }: Refusal): Failure {
  return { kind: code, message, hint };
}

export const DIED: Failure = { kind: "died", message: "Its process was killed." };

/** The attempt that was begun, and whose outcome is not yet on record. */
export function openAttemptOf({ attempts }: { attempts: Attempt[] }): Attempt | undefined {
  const last = attempts.at(-1);
  return last?.ended_at === undefined ? last : undefined;
}
