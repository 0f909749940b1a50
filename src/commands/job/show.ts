import { listJobs } from "../../engine/records/job.ts";
import { totalUsage } from "../../engine/records/usage.ts";
import { loadActions } from "../../engine/registry.ts";
import { type JobPage, jobPage, type RunPage, runPage } from "../../features/history/pages.ts";
import { actionFaults, timeOfRun, toListedJob } from "../../features/history/rows.ts";
import { presentRun } from "../../features/status/present-run.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { readSubject, subjectField } from "./fields.ts";

export default defineCommand({
  input: { id: subjectField },
  examples: ["deskmoot job show run-3f9a01bc"],
  details: "A job shows its attempts, usage, prompt and result. A run shows how it ended, and its jobs.",

  async run({ id }, context): Promise<JobPage | RunPage> {
    const desk = await context.desk({ orEmpty: true });
    const actions = await loadActions(context.registry);
    const { run, job } = readSubject(desk, id);
    const present = await presentRun(desk, run, context);
    if (job) {
      warnOfFaults(context, actionFaults(actions, [job]));
      const { standing, verdict } = toListedJob(desk, actions, job, run);
      return { ...job, standing, verdict, usage: totalUsage([job]), next: present.next };
    }

    const { rows, faults } = listJobs(desk, run.id);
    warnOfFaults(context, [...faults, ...actionFaults(actions, rows)]);
    const jobs = rows.map((row) => toListedJob(desk, actions, row, run));
    return { ...run, ...present, duration_ms: timeOfRun(desk, run, rows), usage: totalUsage(rows), jobs };
  },

  text: (page, view) => (page.schema === "deskmoot/job/v1" ? jobPage(page, view) : runPage(page, view)),
});
