import { defineCommand } from "../../../commands/call/command.ts";
import { field } from "../../../commands/call/fields.ts";
import { outField, REPORT_DETAILS, saveReport } from "./save.ts";

export default defineCommand({
  input: { label: field.positional("The workflow's label"), out: outField },
  details: `Holds its stages, every run and job, the totals, the journal and the handoff. ${REPORT_DETAILS}`,
  examples: [
    "deskmoot workflow export team/release-42",
    "deskmoot workflow export feature --out report.html",
  ],

  // No label has two hyphens in a row, so no two labels share a file.
  run: ({ label, out }, context) =>
    saveReport(context, { label }, out ?? `workflow-${label.replace("/", "--")}.html`),

  text: ({ file }) => file,
});
