import { readTask } from "../../desk/tasks/task.ts";
import { finishAndRetire, finishTask } from "../../features/tasks/assign-and-finish.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    by: field.actor("The task's coordinator", { required: true }),
    retireAssignee: field.flag("Also retire the driver, and remove its clean and merged worktree"),
  },
  details:
    "The task must be in review, with a proof for every criterion. Nothing is merged. Under ATDD Bun's workflow profile, the last review must also approve the commit that the clean worktree is at. If the driver cannot be retired, the task stays in review.",
  examples: ["deskmoot task done shop/retry-bug --by main@shop --retire-assignee"],
  async run({ task: { project, id }, by, retireAssignee }, context) {
    const desk = await context.desk();
    const actor = actingAs(desk, by, context);
    const task = readTask(desk, project, id);
    return retireAssignee ? finishAndRetire(context, desk, task, actor) : finishTask(desk, task, actor);
  },
  text: ({ id, status }) => `${id}  ${status}`,
});
