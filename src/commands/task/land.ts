import { UsageError } from "../../base/refusal.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { requireFilledIn } from "../../engine/given-text.ts";
import { landTask } from "../../features/run/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { detachField, policyFields } from "../runs/fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    task: field.task(),
    accept: field.text(
      "Overrule a review or a false alarm of a secret, or accept a changed check; never a red one",
      {
        placeholder: "REASON",
      },
    ),
    pr: policyFields.pr,
    by: field.actor("Who accepts; by default the operator"),
    detach: detachField,
  },
  details:
    "If the target has moved, the merged result is checked first. Uncommitted work is never overwritten.",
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
