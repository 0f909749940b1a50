import { groupBy } from "../../base/collections.ts";
import type { JobRow } from "./job.ts";
import { timeAtWork } from "./span.ts";
import { totalUsage, type UsageTotal } from "./usage.ts";

/** A job and all that descends from it by `parent`. */
export interface Subtree {
  jobs: number;
  /** Jobs that ran side by side count once. */
  duration_ms: number;
  usage: UsageTotal;
}

export interface Placed<J> {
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
