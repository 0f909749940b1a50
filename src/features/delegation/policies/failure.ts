import type { Delegation } from "../../../agents/delegation.ts";
import type { LegRun } from "../tree/types.ts";
import { callsForReplan } from "./verify.ts";

/** `on` and `escalate` both lead to the continuation, the second without waiting for the other legs. */
export type Ruling =
  { go: "on" | "escalate" } | { go: "block"; reason: string } | { go: "pause"; run: LegRun };

/** What the failed legs' policies call for, if that stops the set. The strictest wins. */
export function ruleOnFailures(runs: LegRun[]): Ruling | undefined {
  const failedUnder = (policy: Delegation["failure_policy"]): LegRun[] =>
    runs.filter((run) => run.state === "failed" && policyOf(run) === policy);

  const blockers = failedUnder("block_parent");
  if (blockers.length > 0) {
    return {
      go: "block",
      reason: blockers.map(({ leg, reason }) => `${leg.id} failed: ${reason}`).join("\n"),
    };
  }

  const [unheard] = failedUnder("escalate_human");
  if (unheard) return { go: "pause", run: unheard };
  return failedUnder("escalate").length > 0 ? { go: "escalate" } : undefined;
}

function policyOf(run: LegRun): Delegation["failure_policy"] {
  if (run.waiver !== undefined) return "escalate";
  // Blocking by default would keep the `verify` rule from ever asking for a new plan.
  return run.leg.failure_policy ?? (callsForReplan(run) ? "continue" : "block_parent");
}
