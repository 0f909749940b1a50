import { startRevert } from "../../features/revert/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { detachField } from "../runs/fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    task: field.task(),
    reason: field.optionalPositional(
      "What is wrong with it. This goes into the commit message, and to the agent that goes on with the task",
    ),
    by: field.actor("Who reverts it; the operator if nobody is named"),
    detach: detachField,
  },
  details:
    "Deskmoot makes a commit that undoes the task, runs the checks on it and lands it. No agent takes " +
    "part. The task is then open again, its branch holds the whole change, and `run --task` goes on " +
    "from there. If the undoing conflicts or a check fails, nothing changes.",
  examples: ['deskmoot task revert shop/retry-bug "It retries payments twice"'],
  run: ({ task, ...given }, context) => startRevert(context, task, given),
  text: runSummary,
  exitStatus: runExitStatus,
});
