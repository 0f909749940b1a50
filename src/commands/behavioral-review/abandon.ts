import { OPERATOR } from "../../desk/seats/address.ts";
import { requirePending, withdrawReview } from "../../desk/tasks/reviews.ts";
import { requireCoordinator } from "../../desk/tasks/rules.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { findRun } from "../../engine/records/run.ts";
import { cancelRun } from "../../engine/runs/control.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The task's coordinator; the operator if nobody is named") },
  details:
    "Removes the pending attempt, so that another can be launched. A headless reviewer is stopped. One in " +
    "a pane is left to you, and its result is no longer taken.",
  examples: ["deskmoot behavioral-review abandon shop/retry-bug"],

  async run({ task: name, by }, context) {
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    const actor = actingAs(desk, by ?? OPERATOR, context);
    if (actor !== OPERATOR) requireCoordinator(task, actor);

    const { id, run } = requirePending(desk, task.project, task.id);
    if (run && findRun(desk, run)) await cancelRun(desk, run, `${actor} abandoned the review.`);
    withdrawReview(desk, task.project, task.id, id);
    return { id, project: task.project, task: task.id };
  },

  text: ({ id, project, task }) => `Abandoned review ${id} of ${project}/${task}.`,
});
