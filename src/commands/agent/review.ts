import { startOrchestra } from "../../features/delegation/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { changeFields, startFields, treeFields } from "../runs/delegation-fields.ts";
import { requestField } from "../runs/fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    agent: field.positional("Who reviews"),
    goal: requestField("What to look for; or only a branch or a range to review"),
    base: field.text("What to compare with; for the checkout, HEAD by default", { placeholder: "B" }),
    ...changeFields,
    task: field.taskInRepo("Review this task's branch, and record an independent verdict with it"),
    ...startFields,
    ...treeFields,
  },
  details:
    "By default it reviews a snapshot of your checkout, untracked files included, and touches neither your files nor the index. With nothing uncommitted, it reviews what your branch adds to the trunk. It exits 1 if changes are requested.",
  examples: [
    "deskmoot agent review codex",
    'deskmoot agent review claude "Look at the locking" --base main',
    "deskmoot agent review codex --task shop/retry-bug",
    "deskmoot agent review codex --pr 42 --post",
  ],
  run: (given, context) => startOrchestra({ ...given, action: "review" }, context),
  text: runSummary,
  exitStatus: runExitStatus,
});
