import { readReviews } from "../../desk/tasks/reviews.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { task: field.task() },
  details: "Prints every attempt, oldest first, whichever command asked for it.",
  examples: ["deskmoot behavioral-review open shop/retry-bug"],

  async run({ task: name }, context) {
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    const attempts = readReviews(desk, task.project, task.id);
    return { schema: "atdd-workflow/behavioral-reviews/v1", task: taskName(task), attempts };
  },

  text: (reviews, view) => view.yaml(reviews),
});
