export type WakeOutcome = "woke" | "swapped+woke" | "deferred" | "refused" | "skipped" | "failed";

export interface Verdict {
  outcome: WakeOutcome;
  detail: string;
}

export const wakeSkipped = (detail: string): Verdict => ({ outcome: "skipped", detail });
export const wakeDeferred = (detail: string): Verdict => ({ outcome: "deferred", detail });
export const wakeRefused = (detail: string): Verdict => ({ outcome: "refused", detail });
export const wakeFailed = (detail: string): Verdict => ({ outcome: "failed", detail });

/** A seat that was named must wake. In a fleet, one that is busy or not live is no fault. */
export function isAcceptable(outcome: WakeOutcome, { named }: { named: boolean }): boolean {
  if (outcome === "woke" || outcome === "swapped+woke") return true;
  return !named && (outcome === "deferred" || outcome === "skipped");
}
