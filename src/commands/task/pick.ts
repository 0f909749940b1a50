import { pickCandidate } from "../../features/candidates/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { detachField } from "../runs/fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    task: field.task(),
    candidate: field.positional("Its number, or its agent"),
    detach: detachField,
  },
  details:
    "When several agents have each tried a task, their attempts are its candidates. Until the task has " +
    "landed, you can overrule the choice among them. The picked work is checked and reviewed like any " +
    "other, and its author gets any further rounds. What the task's branch held stays on the branch of " +
    "the candidate that made it.",
  examples: ["deskmoot task pick shop/retry-bug 2", "deskmoot task pick shop/retry-bug codex"],
  run: ({ task, ...picked }, context) => pickCandidate(context, task, picked),
  text: runSummary,
  exitStatus: runExitStatus,
});
