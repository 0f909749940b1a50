import { defineCommand } from "./command.ts";
import { readOverview } from "./status/overview.ts";
import { overviewText } from "./status/overview-text.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot status", "deskmoot status --json"],
  details:
    "First what waits for you, each with the command that takes it further: paused, failed and interrupted " +
    "runs, branches ready to land, blocked tasks and unreadable files. Then what is running.",
  run: async (_input, context) => readOverview(await context.desk({ orEmpty: true })),
  text: overviewText,
});
