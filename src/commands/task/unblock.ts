import { readDependencies } from "../../desk/task.ts";
import { unblockTask } from "../../desk/task-rules.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The coordinator", { required: true }) },
  details: "The task must be todo or in_progress, and all that it depends on finished.",
  examples: ["deskmoot task unblock shop cart --by main@shop"],
  run: (input, context) =>
    takeStep(input, context, (task, actor, desk) => unblockTask(task, actor, readDependencies(desk, task))),
  text: ({ id }) => `${id}  unblocked`,
});
