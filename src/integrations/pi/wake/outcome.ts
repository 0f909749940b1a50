export type Outcome = "woke" | "swapped+woke" | "deferred" | "refused" | "skipped" | "failed";

export interface Verdict {
  outcome: Outcome;
  detail: string;
}

export const skipped = (detail: string): Verdict => ({ outcome: "skipped", detail });
export const deferred = (detail: string): Verdict => ({ outcome: "deferred", detail });
export const refused = (detail: string): Verdict => ({ outcome: "refused", detail });
export const failed = (detail: string): Verdict => ({ outcome: "failed", detail });

/** A seat that was named must wake. In a fleet, one that is busy or not live is no fault. */
export function isAcceptable(outcome: Outcome, { named }: { named: boolean }): boolean {
  if (outcome === "woke" || outcome === "swapped+woke") return true;
  return !named && (outcome === "deferred" || outcome === "skipped");
}
