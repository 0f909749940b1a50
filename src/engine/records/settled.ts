import { isAgentJob } from "./agent-job.ts";
import { isJobOf, type Job } from "./job-schema.ts";
import type { Run } from "./run.ts";

export function escalationQuestion(job: string | undefined): string {
  return `escalation:${job}`;
}

/** The jobs of a delegation tree whose outcome a continuation or a person has dealt with. None runs again. */
export function settledJobs({ answers = [] }: Run, jobs: Job[]): Set<string> {
  const continued = new Set(
    jobs.filter(isAgentJob).flatMap(({ continuation, parent }) => (continuation ? [parent] : [])),
  );
  const heard = new Set(answers.map(({ question }) => question));
  const settled = new Set<string>();

  for (const job of jobs.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    const { id, parent } = job;
    // A check or a release that failed is tried again, whatever became of the job above it.
    if (parent === undefined || !(isAgentJob(job) || isJobOf("combine", job))) continue;

    const continues = isAgentJob(job) && job.continuation;
    const isPast = settled.has(parent) || (!continues && continued.has(parent));
    if (isPast || heard.has(escalationQuestion(id))) settled.add(id);
  }
  return settled;
}

/** Only agents' jobs have a depth, and the others hang below them. */
function depthOf(job: Job): number {
  return (isAgentJob(job) ? job.depth : undefined) ?? Number.MAX_SAFE_INTEGER;
}
