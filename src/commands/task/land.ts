import { UsageError } from "../../base/refusal.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { driveRun } from "../../engine/drive-run.ts";
import { newRunId } from "../../engine/records/run.ts";
import { requireIdle } from "../../engine/runs/state.ts";
import { planLanding } from "../../features/run/plan-run.ts";
import { replaceRun } from "../../features/run/start.ts";
import { openTask } from "../../features/tasks/open-task.ts";
import { policyFlags } from "../../features/tasks/policy-flags.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { policyFields } from "../runs/policy-fields.ts";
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
  },
  details:
    "If the target has moved, the merged result is checked first. Uncommitted work is never overwritten.",
  examples: [
    "deskmoot task land shop retry-bug",
    'deskmoot task land shop retry-bug --accept "The new test script is right"',
  ],
  async run({ task: name, accept: reason, pr, by }, context) {
    if (reason?.trim() === "") throw new UsageError("--accept needs a reason, which is kept with the task.");

    const desk = await context.desk();
    const { task, open } = await openTask(desk, { task: name }, context);
    requireIdle(desk, task);

    const accept = reason === undefined ? undefined : { by: by ?? OPERATOR, reason };
    const { spec } = await planLanding(
      desk,
      { runId: newRunId(), open, task, accept, flags: policyFlags({ pr }) },
      context,
    );
    return driveRun(context, desk, await replaceRun(context, desk, task, spec));
  },
  text: runSummary,
  exitStatus: runExitStatus,
});
