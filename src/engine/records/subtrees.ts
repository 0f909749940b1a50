import { groupBy } from "../../base/collections.ts";
import { isAgentJob } from "./agent-job.ts";
import type { JobRow } from "./job.ts";
import { isJobOf, type Job } from "./job-schema.ts";
import type { Run } from "./run.ts";
import { timeAtWork, totalUsage, type UsageTotal } from "./usage.ts";

/** A job and all that descends from it by `parent`. */
export interface Subtree {
  jobs: number;
  /** Jobs that ran side by side count once. */
  duration_ms: number;
  usage: UsageTotal;
}

interface Placed<J> {
  job: J;
  depth: number;
}

/** Each job once, straight before its descendants. One whose parent is not among them stands at the top. */
export function inTreeOrder<J extends Pick<JobRow, "id" | "parent">>(jobs: J[]): Placed<J>[] {
  const ids = new Set(jobs.map(({ id }) => id));
  const children = groupBy(jobs, ({ parent }) =>
    parent !== undefined && ids.has(parent) ? parent : undefined,
  );

  const placed = new Map<string, Placed<J>>();
  // Edited records may name each other as parents, and then no top leads to them.
  for (const top of [...(children.get(undefined) ?? []), ...jobs]) {
    const stack = [{ job: top, depth: 0 }];
    for (let next = stack.pop(); next; next = stack.pop()) {
      if (placed.has(next.job.id)) continue;
      placed.set(next.job.id, next);
      for (const job of children.get(next.job.id)?.toReversed() ?? [])
        stack.push({ job, depth: next.depth + 1 });
    }
  }
  return [...placed.values()];
}

/** By the id of the job at its top. */
export function subtreesOf(jobs: JobRow[]): Map<string, Subtree> {
  const ordered = inTreeOrder(jobs);

  return new Map(
    ordered.map(({ job, depth }, index) => {
      let end = index + 1;
      while ((ordered[end]?.depth ?? 0) > depth) end++;

      const members = ordered.slice(index, end).map((each) => each.job);
      return [job.id, { jobs: members.length, duration_ms: timeAtWork(members), usage: totalUsage(members) }];
    }),
  );
}

export function escalationQuestion(job: string | undefined): string {
  return `escalation:${job}`;
}

/** The jobs whose outcome a later phase, a tree's continuation or a person has dealt with. None runs again. */
export function settledJobs({ answers = [] }: Run, jobs: Job[]): Set<string> {
  const continued = new Set(
    jobs.filter(isAgentJob).flatMap(({ continuation, parent }) => (continuation ? [parent] : [])),
  );
  const heard = new Set(answers.map(({ question }) => question));
  const latest = jobs.reduce((most, { phase = 0 }) => Math.max(most, phase), 0);
  const settled = new Set(jobs.filter(({ phase = latest }) => phase < latest).map(({ id }) => id));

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
