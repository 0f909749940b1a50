import { UsageError } from "../../base/refusal.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { requireFilledIn } from "../../engine/given-text.ts";
import { landTask } from "../../features/run/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { detachField } from "../runs/fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    task: field.task(),
    accept: field.text(
      "Land in spite of the review, a false alarm about a secret, or a change to the tests or checks, and say why. A check that fails cannot be overruled",
      {
        placeholder: "REASON",
      },
    ),
    pr: field.flag("Push the work, and merge it through a pull request on GitHub"),
    by: field.actor("Who accepts the work; the operator if nobody is named"),
    detach: detachField,
  },
  details:
    "The target is the branch that the task started from. If it has new commits, Deskmoot first runs " +
    "the checks on the merged result. Your uncommitted work is never overwritten.",
  examples: [
    "deskmoot task land shop/retry-bug",
    'deskmoot task land shop/retry-bug --accept "The new test script is right"',
  ],
  async run({ task, accept: reason, pr, by, detach }, context) {
    if (reason?.trim() === "") throw new UsageError("--accept needs a reason, which is kept with the task.");
    requireFilledIn(reason);

    const accept = reason === undefined ? undefined : { by: by ?? OPERATOR, reason };
    return landTask(context, task, { accept, pr, detach });
  },
  text: runSummary,
  exitStatus: runExitStatus,
});
