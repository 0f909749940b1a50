import { Refusal } from "../../base/refusal.ts";
import { hasWorkflowProfile } from "../../desk/projects/atdd-bun.ts";
import { readProject } from "../../desk/projects/project.ts";
import { completeReview, type ReviewAttempt, requirePending } from "../../desk/tasks/reviews.ts";
import { requireStatus } from "../../desk/tasks/rules.ts";
import { readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { givenText } from "../../engine/given-text.ts";
import { requireDeliveryAt } from "../../features/review/clean-delivery.ts";
import { stepAfter } from "../../features/review/flow/behavioral-review.ts";
import { parseResult } from "../../features/review/result-file.ts";
import type { Store } from "../../store/store.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/filled.ts";
import { attemptLine } from "./attempt-line.ts";

const RESULT_BYTES = 1024 * 1024;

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
    "deskmoot behavioral-review record shop retry-bug --by reviewer.retry-bug@shop --file result.yaml",
  ],

  async run({ task: name, by, file }, context) {
    requireFilled({ file });
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    const pending = pendingFor(desk, task, by, context);
    const text = await givenText(file, RESULT_BYTES, context);

    const again = `deskmoot behavioral-review abandon ${task.project} ${task.id}, then launch it again.`;
    const { worktree } = await requireDeliveryAt(desk, task, pending.delivery_head, again);
    const profile =
      pending.reconciles || [readProject(desk, task.project).repository, worktree].some(hasWorkflowProfile);
    const result = parseResult(file === "-" ? "The input" : file, text, { profile });

    requireStatus(readTask(desk, task.project, task.id), "review");
    return completeReview(desk, task, pending.id, result);
  },

  text: (attempt, view, { task }) =>
    `${attemptLine(attempt, view)}\nFor the coordinator: ${stepAfter(attempt.result?.decision, { project: task.project, task: task.id })}`,
});

/** The attempt that this caller may complete. A reviewer of an abandoned one cannot answer for its successor. */
function pendingFor(desk: Store, task: Task, by: string, context: Context): ReviewAttempt {
  const { ATDD_WORKFLOW_REVIEW_ID: own, ATDD_WORKFLOW_SEAT: seat } = context.env;
  const actor = actingAs(desk, by, context);
  const pending = requirePending(desk, task.project, task.id, own || undefined);
  const { address } = pending.reviewer;

  const isAuthor = seat && actingAs(desk, seat, context) === task.assignee;
  if (actor !== address || isAuthor) {
    throw new Refusal("not-allowed", `${isAuthor ? seat : actor} is not the reviewer of ${taskName(task)}.`, {
      hint: `This step is for ${address}.`,
    });
  }
  if (pending.run === undefined) return pending;
  throw new Refusal("not-allowed", `Review ${pending.id} is headless, so its job's answer is its result.`, {
    hint: `deskmoot job show ${pending.run}`,
  });
}
