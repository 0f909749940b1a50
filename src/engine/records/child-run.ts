import { digest } from "../../base/names.ts";
import type { Store } from "../../store/store.ts";
import { findJob, isOver } from "./job.ts";
import { findRun, runExists, type Run, type RunRow } from "./run.ts";

/** The run that a job runs as its child. A repeat of the job finds the same one. */
export function childRunId(job: string): string {
  return `run-${digest(job, 12)}`;
}

/** The runs that these jobs have begun. */
export function childRunIds(desk: Store, jobs: { id: string }[]): string[] {
  return jobs.map(({ id }) => childRunId(id)).filter((id) => runExists(desk, id));
}

export function findChildRun(desk: Store, job: string): Run | undefined {
  return findRun(desk, childRunId(job));
}

/** Whether a job of another run will see this one to its end, so that nobody else need take it up. */
export function isRunByParent(desk: Store, { parent }: Pick<RunRow, "parent">): boolean {
  const job = parent === undefined ? undefined : findJob(desk, parent);
  return job !== undefined && !isOver(job);
}
