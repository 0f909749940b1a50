import { requireLabel } from "../../desk/journal/label.ts";
import { requireWorkflowRoot, statusOfRoot } from "../../flows/stages/status.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { workflowSummary } from "../stages/summary.ts";

export default defineCommand({
  input: { label: field.positional("The workflow's label") },
  examples: ["deskmoot workflow status feature"],
  async run({ label }, context) {
    const desk = await context.desk({ orEmpty: true });
    return statusOfRoot(desk, requireWorkflowRoot(desk, requireLabel(label)));
  },
  text: workflowSummary,
});
