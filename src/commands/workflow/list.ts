import { listWorkflows } from "../../features/workflows/labels/overview.ts";
import { workflowTable } from "../../features/workflows/labels/page.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot workflow list"],
  details:
    "A label names the run of a workflow, or groups the jobs that were started with --workflow. The " +
    "most recently active comes first. The workflows in the Desk's workflows/ folder that have never " +
    "run come last.",

  async run(_input, context) {
    const { rows, faults } = await listWorkflows(await context.desk({ orEmpty: true }), context.registry);
    warnOfFaults(context, faults);
    return rows;
  },

  text: (rows, view) => (rows.length === 0 ? "No workflows." : workflowTable(rows, view)),
});
