import { UsageError } from "../../base/refusal.ts";
import { admit } from "../../commands/call/admit.ts";
import { inputFrom, requireKnown } from "../../commands/call/input-from.ts";
import runCommand from "../../commands/workflow/run.ts";
import { agentNames } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import type { Definition } from "../../features/workflows/definition/definition.ts";
import { outlineOf } from "../../features/workflows/definition/outline.ts";
import { checkDefinition, readDefinition } from "../../features/workflows/definition/read.ts";
import { runWorkflow } from "../../features/workflows/run-workflow.ts";
import type { Workflow, Workflows } from "./api.ts";
import type { Caller } from "./caller.ts";

export function workflowsHandle(caller: Caller): Workflows {
  // The command's other fields hold for a workflow that is a value too.
  const { workflow: _file, input: _assignments, queue: _queue, ...optionFields } = runCommand.input;

  return {
    run: (workflow, { inputs = {}, ...given } = {}) =>
      caller.within(async (context) => {
        const options = inputFrom(optionFields, given, context.env);
        await admit("workflow run", runCommand, options, context);
        const definition = await definitionOf(workflow, inputs, context);
        return runWorkflow(context, await context.desk({ create: true }), definition, { ...options, inputs });
      }),
    check: (workflow, options = {}) =>
      caller.within(async (context) => {
        requireKnown(options, ["inputs"]);
        return outlineOf(await definitionOf(workflow, options.inputs, context));
      }),
    status: (label) => caller.call("workflow status", import("../../commands/workflow/status.ts"), { label }),
    reset: (label, options) =>
      caller.call("workflow reset", import("../../commands/workflow/reset.ts"), { ...options, label }),
  };
}

async function definitionOf(
  workflow: Workflow | string,
  inputs: Record<string, string> | undefined,
  context: Context,
): Promise<Definition> {
  for (const [name, value] of Object.entries(inputs ?? {})) {
    if (typeof value !== "string") throw new UsageError(`The input ${name} must be a string.`);
  }

  const desk = await context.desk({ orEmpty: true });
  const agents = agentNames(desk, context.env);
  const options = { cwd: context.cwd, desk, agents, inputs };
  return typeof workflow === "string"
    ? readDefinition(workflow, options)
    : checkDefinition(workflow, options);
}
