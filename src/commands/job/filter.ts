import type { Context } from "../../engine/context.ts";
import { type JobRow, listJobs } from "../../engine/records/job.ts";
import { JOB_STATES } from "../../engine/records/job-schema.ts";
import { listRuns, type RunRow } from "../../engine/records/run.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { field, type InputOf } from "../call/fields.ts";
import { noteIfUnused } from "../call/label.ts";
import { projectName } from "../call/project-name.ts";

export const filterFields = {
  repo: field.text("Only this project's jobs: its name, path or owner/repo", { placeholder: "R" }),
  workflow: field.text("Only the jobs with this label", { placeholder: "LABEL" }),
  state: field.choice("Only the jobs in this state", JOB_STATES),
};

/** All runs and jobs, and the jobs among them that the filter lets through. */
export async function filterJobs(
  desk: Store,
  { repo, workflow, state }: InputOf<typeof filterFields>,
  context: Context,
): Promise<{ runs: RunRow[]; all: JobRow[]; shown: JobRow[] }> {
  const project = repo === undefined ? undefined : await projectName(desk, repo, context.cwd);
  const jobs = listJobs(desk);
  const runs = listRuns(desk);
  warnOfFaults(context, [...runs.faults, ...jobs.faults]);
  if (workflow !== undefined) noteIfUnused(context, workflow, runs.rows);

  const shown = jobs.rows
    .filter((job) => repo === undefined || (project !== undefined && job.project === project))
    .filter((job) => workflow === undefined || job.workflow === workflow)
    .filter((job) => state === undefined || job.state === state);
  return { runs: runs.rows, all: jobs.rows, shown };
}
