import { startOrchestra } from "../../features/delegation/start.ts";
import { defineCommand } from "../call/command.ts";
import { openFields } from "../runs/delegation-fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";

export default defineCommand({
  input: openFields,
  details:
    "Without --action or --recipe, --branch, --range and --pr N mean review, --task, --merge and a bare --pr mean implement, and then the goal's first word decides.",
  examples: [
    'deskmoot agent run codex "Fix the retry bug"',
    'deskmoot agent run claude "Add a rate limiter" --recipe verifier',
  ],
  run: (given, context) => startOrchestra(given, context),
  text: runSummary,
  exitStatus: runExitStatus,
});
