import { commitDesk } from "../../desk/history.ts";
import { requireLabel } from "../../desk/journal/label.ts";
import { resetRoot } from "../../flows/stages/reset.ts";
import { findWorkflowRoot, statusOfRoot, unknownWorkflow } from "../../flows/stages/status.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { definedStatus } from "../stages/defined.ts";
import { withIdleRoot } from "../stages/idle-root.ts";
import { workflowSummary } from "../stages/summary.ts";

export default defineCommand({
  input: {
    label: field.positional("The workflow's label"),
    from: field.text("Start over only with this stage and those that follow it", { placeholder: "STAGE" }),
  },
  details: "It runs nothing. The earlier run keeps its jobs, logs and branches.",
  examples: ["deskmoot workflow reset feature", "deskmoot workflow reset feature --from implement"],
  async run({ label, from }, context) {
    const desk = await context.desk({ orEmpty: true });
    if (!findWorkflowRoot(desk, requireLabel(label))) return definedStatus(desk, label, context);

    const root = await withIdleRoot(desk, label, async (held) => {
      if (!held) throw unknownWorkflow(label);
      return resetRoot(desk, held.root, from).finally(() => held.lock.release());
    });
    await commitDesk(desk, `Reset ${label}`);
    return statusOfRoot(desk, root);
  },
  text: workflowSummary,
});
