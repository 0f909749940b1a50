import { requireLabel } from "../../desk/journal/entries.ts";
import { definedStatus, workflowStatus, workflowSummary } from "../../features/workflows/status.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { label: field.positional("The workflow's label") },
  examples: ["deskmoot workflow status feature"],
  async run({ label }, context) {
    const desk = await context.desk({ orEmpty: true });
    return workflowStatus(desk, requireLabel(label)) ?? definedStatus(desk, label, context);
  },
  text: workflowSummary,
});
