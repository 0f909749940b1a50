import { agentNames } from "../../engine/agent-jobs/agents.ts";
import { parseInputs } from "../../features/workflows/definition/inputs.ts";
import { drawAsMermaid, drawAsText, outlineOf } from "../../features/workflows/definition/outline.ts";
import { readDefinition } from "../../features/workflows/definition/read.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    workflow: field.positional("A workflow's file, or its name"),
    input: field.list("A value for one of the workflow's inputs", { placeholder: "NAME=VALUE" }),
    mermaid: field.flag("Draw the plan as a Mermaid flowchart"),
  },
  details:
    "It reports every fault with its line, and neither runs nor writes anything. If you give any " +
    "--input, it checks all inputs as a run would. Otherwise it lets them go without values.",
  examples: [
    "deskmoot workflow check feature.yaml",
    "deskmoot workflow check feature --input topic=carts --mermaid",
  ],
  async run({ workflow, input, mermaid }, context) {
    const desk = await context.desk({ orEmpty: true });
    const agents = agentNames(desk, context.env);
    const inputs = input.length > 0 ? parseInputs(input) : undefined;

    const outline = outlineOf(readDefinition(workflow, { cwd: context.cwd, desk, agents, inputs }));
    return { ...outline, mermaid: mermaid ? drawAsMermaid(outline) : undefined };
  },
  text: (outline, view) => outline.mermaid ?? drawAsText(outline, view),
});
