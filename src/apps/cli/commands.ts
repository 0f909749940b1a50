import { DESK_COMMANDS, type Entry, entry } from "../../commands/table.ts";

/** The commands that are an app and so live with it, under the name that they precede in the reference. */
const APP_COMMANDS: Record<string, Entry[]> = {
  "task done": [
    entry(
      "task export",
      "Write a task's report as one HTML file",
      () => import("../dashboard/report/task-export.ts"),
    ),
  ],
  "workflow note": [
    entry(
      "workflow export",
      "Write a label's report as one HTML file",
      () => import("../dashboard/report/workflow-export.ts"),
    ),
  ],
  sync: [
    entry("mcp", "Serve a seat's tools to an agent over MCP", () => import("../mcp/command.ts")),
    entry(
      "dashboard",
      "Serve a live page to watch, review and decide",
      () => import("../dashboard/command.ts"),
    ),
  ],
  doctor: [
    entry("completion", "Print the Tab completion for bash, zsh or fish", async () => ({
      default: (await import("./completion/command.ts")).completionCommand(COMMANDS),
    })),
  ],
};

/** Every command of the program, in the order of the reference. */
export const COMMANDS: Entry[] = DESK_COMMANDS.flatMap((each) => [...(APP_COMMANDS[each.name] ?? []), each]);
