import { rootState } from "../../jobs/engine/control.ts";
import { listJobs } from "../../jobs/records/job.ts";
import { totalUsage } from "../../jobs/records/usage.ts";
import { defineCommand } from "../call/command.ts";
import { nextCommand } from "../status/next-command.ts";
import { warnOfFaults } from "../view/faults.ts";
import { type JobPage, jobPage, type RunPage, runPage } from "./pages.ts";
import { standingOf, toListedJob } from "./rows.ts";
import { readSubject, subjectField } from "./subject.ts";

export default defineCommand({
  input: { id: subjectField },
  examples: ["deskmoot job show run-3f9a01bc"],
  details: "A job shows its attempts, usage, prompt and result. A run shows how it ended, and its jobs.",

  async run({ id }, context): Promise<JobPage | RunPage> {
    const desk = await context.desk({ orEmpty: true });
    const { root, job } = readSubject(desk, id);
    const state = rootState(desk, root);
    const next = nextCommand(root, state) ?? null;
    if (job) return { ...job, standing: standingOf(desk, job, root), usage: totalUsage([job]), next };

    const { rows, faults } = listJobs(desk, root.id);
    warnOfFaults(context, faults);
    const jobs = rows.map((row) => toListedJob(desk, row, root));
    return { ...root, state, usage: totalUsage(rows), next, jobs };
  },

  text: (page, view) => (page.schema === "deskmoot/job/v1" ? jobPage(page, view) : runPage(page, view)),
});
