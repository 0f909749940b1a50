import { section, sections } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { leadText } from "../../features/status/overview-text.ts";
import {
  briefText,
  checkpointSection,
  tasksSection,
  threadsSection,
} from "../../features/status/records-text.ts";
import { readTaskStatus } from "../../features/status/task-status.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { task: field.task() },
  examples: ["deskmoot status task shop/retry-bug"],

  async run({ task }, context) {
    return readTaskStatus(await context.desk(), task, context.env);
  },

  text(status, view) {
    const reviews = status.reviews.map(({ reviewer, delivery_head, result }) => [
      result?.decision ?? "pending",
      reviewer.model,
      short(delivery_head),
      view.oneLine(result?.rationale ?? "", 200),
    ]);
    const { attention, next } = status;
    const hints = attention.map((concern) => concern.next);
    return sections([
      leadText(status, view),
      briefText(status.task, view, status.solo),
      tasksSection("Depends on", status.dependencies, view),
      tasksSection("Needed by", status.dependents, view),
      section("Reviews", view.columns(reviews), view),
      checkpointSection(status.checkpoint, view, [...hints, next?.command ?? ""]),
      threadsSection(status.threads, view),
      section("Next", next && !hints.includes(next.command) ? view.command(next.command) : undefined, view),
    ]);
  },
});
