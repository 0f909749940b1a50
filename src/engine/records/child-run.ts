import { digest } from "../../base/names.ts";
import type { Store } from "../../store/store.ts";
import { findJob, isOver, type JobRow } from "./job.ts";
import { findRun, type Run, type RunRow } from "./run.ts";

/** The run that a `deliver` job conducts. A repeat of the job finds the same one. */
export function childRunId(job: string): string {
  return `run-${digest(job, 12)}`;
}

/** The runs that these jobs conduct, or will once they begin. */
export function childRunIds(jobs: JobRow[]): string[] {
  return jobs.filter(({ action }) => action === "deliver").map(({ id }) => childRunId(id));
}

export function findChildRun(desk: Store, job: string): Run | undefined {
  return findRun(desk, childRunId(job));
}

/** Whether a job of another run will see this one to its end, so that nobody else need take it up. */
export function isConducted(desk: Store, { parent }: Pick<RunRow, "parent">): boolean {
  const job = parent === undefined ? undefined : findJob(desk, parent);
  return job !== undefined && !isOver(job);
}
