import { digest } from "../../base/names.ts";
import type { Store } from "../../store/store.ts";
import { findJob, isOver, type JobRow } from "./job.ts";
import { findRoot, type Root, type RootRow } from "./run.ts";

/** The root that a `deliver` job conducts. A repeat of the job finds the same one. */
export function childRootId(job: string): string {
  return `run-${digest(job, 12)}`;
}

/** The roots that these jobs conduct, or will once they begin. */
export function childRootIds(jobs: JobRow[]): string[] {
  return jobs.filter(({ action }) => action === "deliver").map(({ id }) => childRootId(id));
}

export function findChildRoot(desk: Store, job: string): Root | undefined {
  return findRoot(desk, childRootId(job));
}

/** Whether a job of another root will see this one to its end, so that nobody else need take it up. */
export function isConducted(desk: Store, { parent }: Pick<RootRow, "parent">): boolean {
  const job = parent === undefined ? undefined : findJob(desk, parent);
  return job !== undefined && !isOver(job);
}
