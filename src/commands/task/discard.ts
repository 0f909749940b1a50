import { UsageError } from "../../base/refusal.ts";
import { nextLine, type View } from "../../base/view.ts";
import { firstFew } from "../../base/wording.ts";
import { discardTask } from "../../features/run/close-task.ts";
import { type Discarded, discardTasks, failedTasks } from "../../features/run/discard-tasks.ts";
import { defineCommand, EXIT } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    task: field.tasks(
      "Each task as project/id, its id or the start of its id. By default the task of this worktree, or the only open one",
      { unless: "failed" },
    ),
    failed: field.flag(
      "Discard each task of this repository whose latest run failed. Outside a repository, do so in every project",
    ),
  },
  details:
    "Deskmoot stops the task's run, commits any uncommitted work to its branch and removes the " +
    "worktree. The branch stays, and tasks that depend on this one go on waiting. To take the task up " +
    "again, use `run --task`.",
  examples: [
    "deskmoot task discard shop/retry-bug",
    "deskmoot task discard retry cart",
    "deskmoot task discard --failed",
  ],
  async run({ task: names, failed }, context): Promise<Discarded | Discarded[]> {
    if (failed && names.length > 0) throw new UsageError("Name tasks or give --failed, not both.");

    const [only, ...others] = names;
    if (only && others.length === 0) return discardTask(context, only);
    return discardTasks(context, failed ? await failedTasks(context) : names);
  },
  text: (output, view) =>
    [output]
      .flat()
      .map((task) => outcomeText(task, view))
      .join("\n") || "No task has failed.",
  exitStatus: (output) => ([output].flat().some(({ refusal }) => refusal) ? EXIT.failed : EXIT.done),
});

function outcomeText({ id, branch, left_out, refusal }: Discarded, view: View): string {
  if (refusal) {
    const next = nextLine(refusal.hint ?? undefined, view);
    return `${id}  ${view.red("not discarded")}  ${refusal.message}${next ? `\n${next}` : ""}`;
  }

  const line = `${id}  discarded${branch ? `  its work stays on ${branch}` : ""}`;
  return left_out
    ? `${line}\nNot on that branch: ${firstFew(left_out.paths)}. Copies are in ${left_out.copy}.`
    : line;
}
