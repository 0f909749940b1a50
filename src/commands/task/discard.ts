import { firstFew } from "../../base/wording.ts";
import { discardTask } from "../../features/run/close-task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { task: field.task() },
  details:
    "Stops the task's run, commits loose work to its branch and removes the worktree. The branch stays, and tasks that depend on this one go on waiting. `run --task` takes it up again.",
  examples: ["deskmoot task discard shop/retry-bug"],
  run: ({ task }, context) => discardTask(context, task),
  text: ({ id, branch, left_out }) => {
    const line = `${id}  discarded${branch ? `  its work stays on ${branch}` : ""}`;
    return left_out
      ? `${line}\nNot on that branch: ${firstFew(left_out.paths)}. Copies are in ${left_out.copy}.`
      : line;
  },
});
