import { Refusal } from "../../base/refusal.ts";
import { requireRetirableWith, wasCutShort } from "../../desk/coordination/retirement.ts";
import { readSeat } from "../../desk/seats/seat.ts";
import { completeTask } from "../../desk/tasks/rules.ts";
import { readTask, type Task, taskName, updateTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { requireProfileApproval } from "../../integrations/atdd-bun/workflow-profile.ts";
import type { Store } from "../../store/store.ts";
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
  examples: ["deskmoot task done shop retry-bug --by main@shop --retire-assignee"],
  async run({ task: { project, id }, by, retireAssignee }, context) {
    const desk = await context.desk();
    const actor = actingAs(desk, by, context);
    const task = readTask(desk, project, id);
    if (retireAssignee) return completeAndRetire(context, desk, task, actor);

    completeTask(task, actor);
    await requireProfileApproval(desk, task);
    return updateTask(desk, project, id, (current) => completeTask(current, actor));
  },
  text: ({ id, status }) => `${id}  ${status}`,
});

async function completeAndRetire(context: Context, desk: Store, task: Task, actor: string): Promise<Task> {
  const { project, id } = task;
  const name = taskName(task);
  if (task.assignee === undefined) {
    throw new Refusal("no-assignee", `Task ${name} has no assignee to retire.`, {
      hint: "Leave out --retire-assignee.",
    });
  }

  const address = task.assignee;
  const isResumed = (current: Task): boolean =>
    current.status === "done" &&
    current.coordinator === actor &&
    wasCutShort(desk, readSeat(desk, address), name);
  const complete = (current: Task): Task => (isResumed(current) ? current : completeTask(current, actor));

  complete(task);
  await requireProfileApproval(desk, task);

  const { retireSeat } = await import("../../features/live-seats/retire.ts");
  await retireSeat(context, desk, {
    address,
    admit(seat, tasks) {
      complete(readTask(desk, project, id));
      requireRetirableWith(seat, tasks, name);
      return name;
    },
    conclude: () => updateTask(desk, project, id, complete),
  });
  return readTask(desk, project, id);
}
