import { compact } from "../../base/collections.ts";
import { UsageError } from "../../base/refusal.ts";
import { agentNames } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { parseInputs } from "../../features/workflows/definition/inputs.ts";
import { findWorkflowFile, readDefinition } from "../../features/workflows/definition/read.ts";
import { stagesOptions } from "../../features/workflows/options.ts";
import { runWorkflow } from "../../features/workflows/run-workflow.ts";
import { findWorkflowRun } from "../../features/workflows/status.ts";
import { workflowSummary } from "../../features/workflows/summary.ts";
import { onFleet, queueField } from "../../integrations/fleet/dispatch/on-fleet.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { maxCostField } from "../runs/bound-fields.ts";
import { detachField, repoField } from "../runs/fields.ts";
import { runExitStatus } from "../runs/summary.ts";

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
    "Running a workflow again continues it. Failed stages are tried again. A done stage is redone only if its definition or inputs changed, and then so is all that follows it.",
  examples: [
    "deskmoot workflow run feature.yaml",
    'deskmoot workflow run feature --input goal="Add a --quiet flag" --label quiet-flag --jobs 2',
  ],
  async run({ workflow, input, queue, ...options }, outer) {
    if (options.board && queue !== undefined) throw new UsageError("Give only one of --board and --queue.");
    const start = async (context: Context) => {
      const given = parseInputs(input);
      const known = await context.desk({ orEmpty: true });
      const place = { cwd: context.cwd, desk: known };
      const run = findWorkflowFile(workflow, place) ? undefined : findWorkflowRun(known, workflow);
      const earlier = run && stagesOptions(run);

      const inputs = { ...earlier?.inputs, ...given };
      const agents = agentNames(known, context.env);
      const definition = compact(readDefinition(earlier?.file ?? workflow, { ...place, agents, inputs }));

      const label = options.label ?? run?.workflow;
      return runWorkflow(context, await context.desk({ create: true }), definition, {
        ...options,
        label,
        inputs,
      });
    };
    return options.board ? start(outer) : onFleet(outer, queue, start);
  },
  text: workflowSummary,
  exitStatus: ({ state }) => runExitStatus({ outcome: state === "defined" ? "paused" : state }),
});
