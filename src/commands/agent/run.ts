import { startOrchestra } from "../../features/delegation/start.ts";
import { defineCommand } from "../call/command.ts";
import { openFields } from "../runs/delegation-fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: openFields,
  details:
    "--action or --recipe says which kind of work it is. Without them, the agent reviews if you give " +
    "--branch, --range or --pr N, and implements if you give --task, --merge or --pr with no number. " +
    "Otherwise the goal's first word decides.",
  examples: [
    'deskmoot agent run codex "Fix the retry bug"',
    'deskmoot agent run claude "Add a rate limiter" --recipe verifier',
  ],
  run: (given, context) => startOrchestra(given, context),
  text: runSummary,
  exitStatus: runExitStatus,
});
