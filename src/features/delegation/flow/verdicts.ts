import type { RosterEntry } from "../../../engine/agent-jobs/agents.ts";
import type { AgentActionName } from "../../../engine/records/agent-job.ts";
import type { AgentJob, DoneJob } from "../../../engine/records/job-schema.ts";
import type { End, Run } from "../../../engine/records/run.ts";
import type { TreeOutcome } from "./tree-types.ts";

/** Why a tree did not succeed, if it did not. What the engine saw outranks what the coordinator says. */
export function treeFailureOf(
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

/** The verdicts on that very commit that a task should keep: every objection, or else the approvals that count. */
export function standingVerdicts(
  reviews: AgentJob[],
  commit: string,
  counts: (job: AgentJob) => boolean,
): DoneJob<AgentActionName>[] {
  const ofCommit = [...new Set(reviews)].filter(
    (job): job is DoneJob<AgentActionName> =>
      job.result?.decision !== undefined && job.place?.kind === "commit" && job.place.commit === commit,
  );
  const objections = ofCommit.filter(({ result }) => result.decision !== "approved");
  return objections.length > 0 ? objections : ofCommit.filter(counts);
}

/** Two names on one portfolio entry and model share their blind spots, and so are one judge. */
export function modelKeyOf({ agent, model }: AgentJob, roster: RosterEntry[]): string {
  const entry = roster.find(({ name }) => name === agent);
  return JSON.stringify([entry?.portfolio ?? agent, model ?? entry?.model]);
}

/** The names, each followed by its portfolio id. */
export function withPortfolioIds(names: string[], roster: RosterEntry[]): string[] {
  const idOf = (name: string): string => roster.find((entry) => entry.name === name)?.portfolio ?? name;
  return [...new Set(names.flatMap((name) => [name, idOf(name)]))];
}
