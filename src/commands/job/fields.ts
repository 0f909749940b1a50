import { UsageError } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import { type JobRow, listJobs, readJob, runIdOf, withCurrentStates } from "../../engine/records/job.ts";
import { type AgentJob, JOB_STATES, type Job } from "../../engine/records/job-schema.ts";
import { listRuns, type Run, type RunRow, readRun } from "../../engine/records/run.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { field, type InputOf } from "../call/fields.ts";
import { noteIfUnused } from "../call/label.ts";
import { projectName } from "../call/open-desk.ts";

/** What an id names: a run, or one job of it. */
export interface Subject {
  run: Run;
  job: Job | undefined;
}

export const subjectField = field.text(
  "The id of a job or a run. A task stands for its latest run. By default the task of this worktree, or the only one that fits",
  { positional: true, required: true, byTask: "run" },
);

export function readSubject(desk: Store, id: string): Subject {
  const [job] = id === runIdOf(id) ? [] : withCurrentStates(desk, [readJob(desk, id)]);
  return { run: readRun(desk, runIdOf(id)), job };
}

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

export const reportedFields = {
  pr: field.integer("The pull request that the work is about", { min: 1 }),
  headSha: field.text("The commit that the work is about", { placeholder: "SHA" }),
};

export function reportedOf({
  pr,
  headSha,
}: InputOf<typeof reportedFields>): NonNullable<AgentJob["reported"]> {
  if (headSha !== undefined && !/^[0-9a-f]{4,64}$/i.test(headSha)) {
    throw new UsageError("--head-sha takes a commit's id, in hexadecimal digits.");
  }
  return { pr, head_sha: headSha?.toLowerCase() };
}
