import { UsageError } from "../../../base/refusal.ts";

export interface Patience {
  /** For each answer of Pi. */
  stepMs: number;
  /** For the turn that a reload may start. */
  idleMs: number;
}

const LONGEST_MS = 24 * 3_600_000;

export function patienceFrom({ ATDD_FLOW_WAKE_TIMEOUT_MS: given }: NodeJS.ProcessEnv): Patience {
  if (!given) return { stepMs: 30_000, idleMs: 300_000 };

  const ms = Number(given);
  if (Number.isInteger(ms) && ms > 0 && ms <= LONGEST_MS) return { stepMs: ms, idleMs: ms };
  throw new UsageError(`ATDD_FLOW_WAKE_TIMEOUT_MS is ${JSON.stringify(given)}.`, {
    hint: `Give a whole number of milliseconds from 1 to ${LONGEST_MS}, or unset it.`,
  });
}
