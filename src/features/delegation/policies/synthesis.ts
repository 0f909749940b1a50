import type { LegRun } from "../tree/types.ts";
import type { Ruling } from "./failure.ts";
import { approves } from "./verify.ts";

/** Whether a set that has run to its end may go on. `vote` or `quorum` on one leg governs them all. */
export function ruleOnSynthesis(runs: LegRun[]): Ruling | undefined {
  if (runs.some(({ state }) => state === "open")) return undefined;

  const against = runs.filter(({ state, last }) => state !== "succeeded" || !last || !approves(last));
  const approvals = runs.length - against.length;
  const isVote = runs.some(({ leg }) => leg.synthesis_rule === "vote");
  const quorums = runs.map(({ leg }) => (leg.synthesis_rule === "quorum" ? (leg.quorum ?? 1) : 0));

  const needed = isVote ? runs.length : Math.max(0, ...quorums);
  if (approvals >= needed) return { go: "on" };

  const tally = `${approvals} of ${runs.length} approved, and it takes ${needed}`;
  const dissent = against.map(({ leg, last, reason }) => {
    const { decision = "no decision", summary } = last?.result ?? {};
    return `${leg.id}: ${reason ?? [decision, summary].filter(Boolean).join(". ")}`;
  });
  return {
    go: "block",
    reason: [`The ${isVote ? "vote" : "quorum"} failed: ${tally}.`, ...dissent].join("\n"),
  };
}
