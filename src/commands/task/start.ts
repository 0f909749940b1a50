import { startTask } from "../../desk/tasks/rules.ts";
import { readDependencies } from "../../desk/tasks/task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The assignee", { required: true }) },
  details: "The task must be todo, and all that it depends on finished.",
  examples: ["deskmoot task start shop/cart --by driver.cart@shop"],
  run: (input, context) =>
    takeStep(input, context, (task, actor, desk) => startTask(task, actor, readDependencies(desk, task))),
  text: ({ id, status }) => `${id}  ${status}`,
});
