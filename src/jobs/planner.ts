import type { Job } from "./job-schema.ts";

/** The jobs that may start now. One marked `running` that this runner does not run was left by a dead one. */
export function startable(jobs: Iterable<Job>, running: ReadonlySet<string>): Job[] {
  return [...jobs].filter(
    (job) => (job.state === "ready" || job.state === "running") && !running.has(job.id),
  );
}
