import { listJobs } from "../../jobs/job.ts";
import { JOB_STATES } from "../../jobs/job-schema.ts";
import { listRoots } from "../../jobs/root.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { warnOfFaults } from "../view/faults.ts";
import { jobTable, toListedJob } from "./rows.ts";

export default defineCommand({
  input: {
    repo: field.text("Only this project's jobs: its name, path or owner/repo", { placeholder: "R" }),
    workflow: field.text("Only the jobs with this label", { placeholder: "LABEL" }),
    state: field.choice("Only the jobs in this state", JOB_STATES),
  },
  examples: ["deskmoot job list", "deskmoot job list --repo shop --state failed"],
  details:
    "Oldest first. A job whose runner was killed keeps the state running, but shows as unattended while " +
    "its process lives on, and as interrupted after that. In JSON, that is its standing.",

  async run({ repo, workflow, state }, context) {
    const desk = await context.desk({ orEmpty: true });
    const project = repo === undefined ? undefined : await projectName(desk, repo, context.cwd);

    const jobs = listJobs(desk);
    const roots = listRoots(desk);
    warnOfFaults(context, [...roots.faults, ...jobs.faults]);

    const rootsById = new Map(roots.rows.map((root) => [root.id, root]));
    return jobs.rows
      .filter((job) => repo === undefined || (project !== undefined && job.project === project))
      .filter((job) => workflow === undefined || job.workflow === workflow)
      .filter((job) => state === undefined || job.state === state)
      .map((job) => toListedJob(desk, job, rootsById.get(job.root)));
  },

  text: (jobs, view) => (jobs.length === 0 ? "No jobs." : jobTable(jobs, view)),
});

export async function projectName(desk: Store, repo: string, cwd: string): Promise<string | undefined> {
  const { findProjectFor } = await import("../../jobs/projects.ts");
  return (await findProjectFor(desk, repo, cwd))?.project;
}
