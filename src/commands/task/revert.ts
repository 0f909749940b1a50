import { startRevert } from "../../features/revert/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { detachField } from "../runs/fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    task: field.task(),
    reason: field.optionalPositional("What is wrong with it, for the driver and the commit message"),
    by: field.actor("Who reverts it; by default the operator"),
    detach: detachField,
  },
  details:
    "The reverse lands through the merge queue and the checks, with no agent. The task is then open again with its whole change, and `run --task` goes on from there. A conflict or a red check changes nothing.",
  examples: ['deskmoot task revert shop/retry-bug "It retries payments twice"'],
  run: ({ task, ...given }, context) => startRevert(context, task, given),
  text: runSummary,
  exitStatus: runExitStatus,
});
