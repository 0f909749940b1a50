import { extensionPath } from "../../features/live-seats/wiring/agents.ts";
import { defineCommand } from "../call/command.ts";

export default defineCommand({
  input: {},
  examples: ['pi --extension "$(deskmoot pi extension-path)"'],
  details: "The extension does nothing unless ATDD_WORKFLOW_ROOT and ATDD_WORKFLOW_SEAT are set.",
  run: () => ({ path: extensionPath() }),
  text: ({ path }) => path,
});
