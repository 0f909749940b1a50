import { UsageError } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import { onFleet } from "../../engine/fleet.ts";
import { parseInputs } from "../../features/workflows/definition/inputs.ts";
import { runNamedWorkflow } from "../../features/workflows/start.ts";
import { workflowSummary } from "../../features/workflows/status.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { detachField, maxCostField, repoField } from "../runs/fields.ts";
import { runExitStatus } from "../runs/summary.ts";
import { queueField } from "../shared-fields.ts";

export default defineCommand({
  input: {
    workflow: field.positional("A YAML file, the name of one in workflows/, or an earlier run's label"),
    input: field.list("The value of one of its inputs", { placeholder: "NAME=VALUE" }),
    jobs: field.integer("The most stages that run at once; 4 by default", { min: 1 }),
    label: field.text("Names this run; by default the workflow's name", {
      placeholder: "L",
      suggestFor: "workflow",
    }),
    maxCost: maxCostField,
    detach: detachField,
    board: field.flag("Leave the stages to the board's workers"),
    queue: queueField,
    repo: repoField,
  },
  details:
    "A workflow is a YAML file with a name and a list of stages. Each stage has a name, and either a " +
    "title that tells an agent what to do or a command under run. Its from field names the stages that " +
    "it builds on. Running a workflow again continues it, and tries the failed stages again. A stage " +
    "that is done runs again only if its definition, its inputs or the code that it judged changed, and then so do the stages that " +
    "follow it.",
  examples: [
    "deskmoot workflow run feature.yaml",
    'deskmoot workflow run feature --input goal="Add a --quiet flag" --label quiet-flag --jobs 2',
  ],
  async run({ workflow, input, queue, ...options }, outer) {
    if (options.board && queue !== undefined) throw new UsageError("Give only one of --board and --queue.");
    const start = (context: Context) =>
      runNamedWorkflow(context, workflow, { ...options, inputs: parseInputs(input) });
    return options.board ? start(outer) : onFleet(outer, queue, start);
  },
  text: workflowSummary,
  exitStatus: ({ state }) => runExitStatus({ outcome: state === "defined" ? "paused" : state }),
});
