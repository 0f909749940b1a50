import { blockTask } from "../../desk/tasks/rules.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: {
    task: field.task(),
    reason: field.text("What the task is waiting for", { required: true }),
    by: field.actor("The assignee or the coordinator", { required: true }),
  },
  details:
    "Use it when something outside the task holds it up. The task keeps its status, and cannot land " +
    "while it is blocked.",
  examples: ["deskmoot task block shop/cart --by driver.cart@shop --reason 'No sandbox key yet'"],
  run: (input, context) => takeStep(input, context, (task, actor) => blockTask(task, actor, input.reason)),
  text: ({ id }) => `${id}  blocked`,
});
