import { short } from "../../store/cut.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { section, sections } from "../view/sections.ts";
import { leadText } from "./overview-text.ts";
import { briefText, checkpointSection, tasksSection, threadsSection } from "./records-text.ts";
import { readTaskStatus } from "./task-status.ts";

export default defineCommand({
  input: { task: field.task() },
  examples: ["deskmoot status task shop retry-bug"],

  run: async ({ task }, context) => readTaskStatus(await context.desk(), task.project, task.id),

  text(status, view) {
    const reviews = status.reviews.map(({ reviewer, delivery_head, result }) => [
      result?.decision ?? "pending",
      reviewer.model,
      short(delivery_head),
      view.oneLine(result?.rationale ?? "", 200),
    ]);
    return sections([
      leadText(status, view),
      briefText(status.task, view),
      tasksSection("Depends on", status.dependencies, view),
      tasksSection("Needed by", status.dependents, view),
      section("Reviews", view.columns(reviews), view),
      checkpointSection(status.checkpoint, view),
      threadsSection(status.threads, view),
      section("Next", status.next && view.cyan(status.next.command), view),
    ]);
  },
});
