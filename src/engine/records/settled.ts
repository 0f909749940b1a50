import type { Job } from "./job-schema.ts";
import type { Run } from "./run.ts";

export function escalationQuestion(job: string | undefined): string {
  return `escalation:${job}`;
}

/** The jobs of a delegation tree whose outcome a continuation or a person has dealt with. None runs again. */
export function settledJobs({ answers = [] }: Run, jobs: Job[]): Set<string> {
  const continued = new Set(jobs.flatMap(({ continuation, parent }) => (continuation ? [parent] : [])));
  const heard = new Set(answers.map(({ question }) => question));
  const settled = new Set<string>();

  for (const { id, parent, continuation, action } of jobs.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    if (parent === undefined || action === "check" || action === "release") continue;
    const isPast = settled.has(parent) || (!continuation && continued.has(parent));
    if (isPast || heard.has(escalationQuestion(id))) settled.add(id);
  }
  return settled;
}

/** Only agents' jobs have a depth, and the others hang below them. */
function depthOf({ depth = Number.MAX_SAFE_INTEGER }: Job): number {
  return depth;
}
