import { DESK_COMMANDS, type Entry, lead, more } from "../../commands/table.ts";

/** The commands that are an app and so live with it, under the name that they precede in the help. */
const APP_COMMANDS: Record<string, Entry[]> = {
  "task done": [
    more(
      "task export",
      "Write a task's report as one HTML file",
      () => import("../dashboard/report/task-export.ts"),
    ),
  ],
  "workflow note": [
    more(
      "workflow export",
      "Write a label's report as one HTML file",
      () => import("../dashboard/report/workflow-export.ts"),
    ),
  ],
  sync: [
    more("mcp", "Serve a seat's tools to an agent over MCP", () => import("../mcp/command.ts")),
    lead("dashboard", "Serve a live, read-only view of the Desk", () => import("../dashboard/command.ts")),
  ],
  doctor: [
    more("completion", "Print the Tab completion for bash, zsh or fish", async () => ({
      default: (await import("./completion/command.ts")).completionCommand(COMMANDS),
    })),
  ],
};

/** Every command of the program, in the order of the help. */
export const COMMANDS: Entry[] = DESK_COMMANDS.flatMap((entry) => [
  ...(APP_COMMANDS[entry.name] ?? []),
  entry,
]);
