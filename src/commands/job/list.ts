import type { JobRow } from "../../engine/records/job.ts";
import { loadActions } from "../../engine/registry.ts";
import {
  actionFaults,
  jobTable,
  type ListedJob,
  type TreeRow,
  timedJob,
  toListedJob,
  treeRows,
  treeTable,
} from "../../features/history/rows.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { filterFields, filterJobs } from "./fields.ts";

export default defineCommand({
  input: {
    ...filterFields,
    tree: field.flag("Show each job under its parent, with the time and cost of each subtree"),
  },
  examples: ["deskmoot job list --tree", "deskmoot job list --repo shop --state failed"],
  details:
    "The oldest job comes first. If the Deskmoot process that ran a job was killed, the job shows as " +
    "unattended while its own process lives on, and as interrupted after that. With --json, that word " +
    "is in the field standing, and state remains running.",

  async run({ tree, ...filter }, context): Promise<ListedJob[]> {
    const desk = await context.desk({ orEmpty: true });
    const actions = await loadActions(context.registry);
    const { runs, all, shown } = await filterJobs(desk, filter, context);
    warnOfFaults(context, actionFaults(actions, shown));

    const runsById = new Map(runs.map((run) => [run.id, run]));
    const list = (job: JobRow): ListedJob => toListedJob(desk, actions, job, runsById.get(job.root));
    if (!tree) return shown.map(list);

    const timed = all.map((job) => timedJob(desk, job, runsById.get(job.root)));
    return treeRows(shown, timed, list);
  },

  text(jobs, view) {
    if (jobs.length === 0) return "No jobs.";
    return jobs.every((job): job is TreeRow => "depth" in job) ? treeTable(jobs, view) : jobTable(jobs, view);
  },
});
