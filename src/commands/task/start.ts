import { readDependencies } from "../../desk/task.ts";
import { startTask } from "../../desk/task-rules.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The assignee", { required: true }) },
  details: "The task must be todo, and all that it depends on finished.",
  examples: ["deskmoot task start shop cart --by driver.cart@shop"],
  run: (input, context) =>
    takeStep(input, context, (task, actor, desk) => startTask(task, actor, readDependencies(desk, task))),
  text: ({ id, status }) => `${id}  ${status}`,
});
