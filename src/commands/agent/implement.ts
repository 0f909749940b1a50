import { startOrchestra } from "../../features/delegation/start.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { codeFields, openFields, startFields, treeFields } from "../runs/delegation-fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: {
    agent: field.positional("Who writes the code"),
    goal: openFields.goal,
    task: openFields.task,
    ...startFields,
    ...codeFields,
    ...treeFields,
  },
  details: "The agent may delegate parts. The code becomes a task, checked and reviewed as in run.",
  examples: [
    'deskmoot agent implement codex "Fix the retry bug" --check "npm test"',
    "deskmoot agent implement lead --task shop/export --skip-native-review-fanout",
  ],
  run: (given, context) => startOrchestra({ ...given, action: "implement" }, context),
  text: runSummary,
  exitStatus: runExitStatus,
});
