import { agentNames } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { totalUsage } from "../../engine/records/usage.ts";
import type { Store } from "../../store/store.ts";
import { findWorkflowFile, readDefinition } from "./definition/read.ts";
import { unknownWorkflow, type WorkflowStatus } from "./status.ts";

/** How a workflow stands that has a file of this name, and has never been run. */
export function definedStatus(desk: Store, label: string, { cwd, env }: Context): WorkflowStatus {
  const file = findWorkflowFile(label, { cwd, desk });
  if (!file) throw unknownWorkflow(label);

  const { name, stages } = readDefinition(file, {
    cwd,
    desk,
    agents: agentNames(desk, env),
    inputs: undefined,
  });
  // Its runs have the label that is written in it, so nothing is known of them here.
  if (name !== label) throw unknownWorkflow(label, `deskmoot workflow status ${name}`);

  return {
    label,
    state: "defined",
    stages: stages.map((stage) => ({ name: stage.name, state: "waiting", job: null })),
    hint: `deskmoot workflow run ${label}`,
    usage: totalUsage([]),
  };
}
