import { requireLabel } from "../../desk/journal/entries.ts";
import { resetWorkflow } from "../../features/workflows/reset.ts";
import { workflowSummary } from "../../features/workflows/status.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    label: field.positional("The workflow's label"),
    from: field.text("Start over only with this stage and those that follow it", { placeholder: "STAGE" }),
  },
  details: "It runs nothing. The earlier run keeps its jobs, logs and branches.",
  examples: ["deskmoot workflow reset feature", "deskmoot workflow reset feature --from implement"],
  async run({ label, from }, context) {
    return resetWorkflow(context, await context.desk({ orEmpty: true }), requireLabel(label), from);
  },
  text: workflowSummary,
});
