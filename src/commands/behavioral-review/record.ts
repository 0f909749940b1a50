import { readTask } from "../../desk/tasks/task.ts";
import { stepAfter } from "../../features/review/flow/behavioral-review.ts";
import { attemptLine } from "../../features/review/report.ts";
import { recordResult } from "../../features/review/result-file.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";

export default defineCommand({
  input: {
    task: field.task(),
    by: field.actor("The reviewer's seat", { required: true }),
    file: field.text("The result, in YAML or JSON; - for stdin", { required: true, placeholder: "RESULT" }),
  },
  details:
    "The file needs a decision (APPROVE, RETURN or ESCALATE) and a rationale, and under ATDD Bun's workflow " +
    "profile the reconciliation fields too. The task's status stays as it is.",
  examples: [
    "deskmoot behavioral-review record shop/retry-bug --by reviewer.retry-bug@shop --file result.yaml",
  ],

  async run({ task: name, by, file }, context) {
    requireFilled({ file });
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    return recordResult(context, desk, task, { actor: actingAs(desk, by, context), file });
  },

  text: (attempt, view, { task }) =>
    `${attemptLine(attempt, view)}\nFor the coordinator: ${stepAfter(attempt.result?.decision, { project: task.project, task: task.id })}`,
});
