import { unblockTask } from "../../desk/tasks/rules.ts";
import { readDependencies } from "../../desk/tasks/task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The coordinator", { required: true }) },
  details: "The task must be todo or in_progress, and all that it depends on finished.",
  examples: ["deskmoot task unblock shop/cart --by main@shop"],
  run: (input, context) =>
    takeStep(input, context, (task, actor, desk) => unblockTask(task, actor, readDependencies(desk, task))),
  text: ({ id }) => `${id}  unblocked`,
});
