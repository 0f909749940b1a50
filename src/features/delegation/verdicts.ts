import type { RosterEntry } from "../../engine/agent-jobs/roster.ts";
import type { AgentActionName } from "../../engine/records/agent-job.ts";
import type { AgentJob, DoneJob } from "../../engine/records/job-schema.ts";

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
export function mindOf({ agent, model }: AgentJob, roster: RosterEntry[]): string {
  const entry = roster.find(({ name }) => name === agent);
  return JSON.stringify([entry?.portfolio ?? agent, model ?? entry?.model]);
}

/** The names, each followed by its portfolio id. */
export function withPortfolioIds(names: string[], roster: RosterEntry[]): string[] {
  const idOf = (name: string): string => roster.find((entry) => entry.name === name)?.portfolio ?? name;
  return [...new Set(names.flatMap((name) => [name, idOf(name)]))];
}
