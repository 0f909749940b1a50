import type { End, Run } from "../../engine/records/run.ts";
import type { TreeOutcome } from "./tree-outcome.ts";

/** Why a tree did not succeed, if it did not. What the engine saw outranks what the coordinator says. */
export function setbackOf(
  run: Run,
  { state, last, result, objection, reason }: TreeOutcome,
): End | undefined {
  if (state === "failed") {
    const hint = [last.failure?.hint, `deskmoot resume ${run.id}`].filter(Boolean).join("\n");
    return {
      outcome: "failed",
      reason: last.failure?.message ?? reason ?? `Job ${last.id} was cancelled.`,
      hint,
    };
  }

  const gaveUp = result?.decision === "blocked" || result?.decision === "failed";
  if (state === "done" && objection === undefined && !gaveUp) return undefined;

  const isStoppedByLegs =
    state === "blocked" && last.result?.decision !== "blocked" && last.result?.decision !== "failed";
  const causes = [...new Set([reason, objection])].filter(Boolean).join("\n");
  const ownWords = `${last.agent} answered "${result?.decision}": ${result?.summary ?? ""}`.trim();
  const retry = isStoppedByLegs ? `\nor try any failed legs again: deskmoot resume ${run.id}` : "";
  return { outcome: "failed", reason: causes || ownWords, hint: `deskmoot job show ${run.id}${retry}` };
}
