import { type JobRow, listJobs } from "../../jobs/records/job.ts";
import { JOB_STATES } from "../../jobs/records/job-schema.ts";
import { listRoots } from "../../jobs/records/root.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { projectName } from "../call/project-name.ts";
import { warnOfFaults } from "../view/faults.ts";
import { jobTable, type ListedJob, toListedJob } from "./rows.ts";
import { type TreeRow, treeRows, treeTable } from "./tree-rows.ts";

export default defineCommand({
  input: {
    repo: field.text("Only this project's jobs: its name, path or owner/repo", { placeholder: "R" }),
    workflow: field.text("Only the jobs with this label", { placeholder: "LABEL" }),
    state: field.choice("Only the jobs in this state", JOB_STATES),
    tree: field.flag("Show each job under its parent, with the time and cost of each subtree"),
  },
  examples: ["deskmoot job list --tree", "deskmoot job list --repo shop --state failed"],
  details:
    "Oldest first. A job whose runner was killed keeps the state running, but shows as unattended while " +
    "its process lives on, and as interrupted after that. In JSON, that is its standing.",

  async run({ repo, workflow, state, tree }, context): Promise<ListedJob[]> {
    const desk = await context.desk({ orEmpty: true });
    const project = repo === undefined ? undefined : await projectName(desk, repo, context.cwd);

    const jobs = listJobs(desk);
    const roots = listRoots(desk);
    warnOfFaults(context, [...roots.faults, ...jobs.faults]);

    const rootsById = new Map(roots.rows.map((root) => [root.id, root]));
    const list = (job: JobRow): ListedJob => toListedJob(desk, job, rootsById.get(job.root));
    const shown = jobs.rows
      .filter((job) => repo === undefined || (project !== undefined && job.project === project))
      .filter((job) => workflow === undefined || job.workflow === workflow)
      .filter((job) => state === undefined || job.state === state);
    return tree ? treeRows(shown, jobs.rows, list) : shown.map(list);
  },

  text(jobs, view) {
    if (jobs.length === 0) return "No jobs.";
    return jobs.every((job): job is TreeRow => "depth" in job) ? treeTable(jobs, view) : jobTable(jobs, view);
  },
});
