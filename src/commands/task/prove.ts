import { UsageError } from "../../base/refusal.ts";
import { proveCriterion } from "../../desk/tasks/rules.ts";
import { DEFAULT_TIMEOUT } from "../../engine/limits.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: {
    task: field.task(),
    item: field.integer("The criterion, counted from 1", { min: 1, required: true }),
    proof: field.longText("A reference, such as a pull request or a CI run"),
    run: field.text("A command to run in the assignee's worktree instead", { placeholder: "CMD" }),
    timeout: field.duration("The limit for --run", { default: DEFAULT_TIMEOUT }),
    by: field.actor("The assignee", { required: true }),
  },
  details:
    "A new proof replaces the old. With --run, the command must exit 0 in a worktree that is clean " +
    "before and after, and is recorded with the commit. The command runs in sh, without the Desk's " +
    "variables. A proof alone does not let a branch land: that takes checks and a review.",
  examples: [
    "deskmoot task prove shop/cart --item 1 --run 'npm test' --by driver.cart@shop",
    "deskmoot task prove shop/cart --item 2 --proof 'CI run 42' --by driver.cart@shop",
  ],
  async run(input, context) {
    const { item, proof, run: command } = input;
    if (proof !== undefined && command === undefined) {
      return takeStep(input, context, (task, actor) => proveCriterion(task, actor, item, proof));
    }
    if (proof !== undefined || !command?.trim()) {
      throw new UsageError("Give either --proof with a reference, or --run with a command.");
    }

    const { proveByRunning } = await import("../../features/checks/proof-run.ts");
    const desk = await context.desk();
    const actor = actingAs(desk, input.by, context);
    return proveByRunning(desk, { ...input.task, actor, item, command, timeoutMs: input.timeout }, context);
  },
  text: ({ id }, _view, { item }) => `${id}  proof ${item}`,
});
