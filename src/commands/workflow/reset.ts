import { commitDesk } from "../../desk/history.ts";
import { requireLabel } from "../../desk/journal/entries.ts";
import { definedStatus } from "../../features/workflows/defined.ts";
import { withIdleRun } from "../../features/workflows/idle-run.ts";
import { resetRun } from "../../features/workflows/reset.ts";
import { findWorkflowRun, statusOfRun, unknownWorkflow } from "../../features/workflows/status.ts";
import { workflowSummary } from "../../features/workflows/summary.ts";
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
    const desk = await context.desk({ orEmpty: true });
    if (!findWorkflowRun(desk, requireLabel(label))) return definedStatus(desk, label, context);

    const run = await withIdleRun(desk, label, async (held) => {
      if (!held) throw unknownWorkflow(label);
      return resetRun(desk, held.run, from).finally(() => held.lock.release());
    });
    await commitDesk(desk, `Reset ${label}`);
    return statusOfRun(desk, run);
  },
  text: workflowSummary,
});
