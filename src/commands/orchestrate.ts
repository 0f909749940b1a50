import { onFleet } from "../engine/fleet.ts";
import { startOrchestra } from "../features/delegation/start.ts";
import { defineCommand } from "./call/command.ts";
import { openFields } from "./runs/delegation-fields.ts";
import { runExitStatus, runSummary } from "./runs/summary.ts";
import { queueField } from "./shared-fields.ts";

export default defineCommand({
  input: { ...openFields, queue: queueField },
  details:
    "The agent splits the goal into jobs for other agents, and gets their results back. Any code " +
    "becomes a task whose branch is checked and reviewed as in run. The --max options limit the " +
    "delegating, so the run always comes to an end.",
  examples: [
    "deskmoot orchestrate claude --recipe review-panel --base main",
    'deskmoot orchestrate claude "Add CSV and JSON export" --recipe decompose-and-verify --merge',
    'deskmoot orchestrate planner "Find out why the build is slow" --max-cost 5 --detach',
  ],
  run: (given, context) =>
    onFleet(context, given.queue, (within) => startOrchestra(given, within, { coordinates: true })),
  text: runSummary,
  exitStatus: runExitStatus,
});
