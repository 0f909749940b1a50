import { section, sections } from "../base/view.ts";
import { planTasks } from "../features/backlog/plan-tasks.ts";
import { bullets } from "../features/tasks/flow/brief.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { startFields } from "./runs/delegation-fields.ts";
import { requestField } from "./runs/fields.ts";

const { detach: _detach, ...askingFields } = startFields;

export default defineCommand({
  input: {
    goal: requestField("What the tasks should achieve together"),
    out: field.text("The Markdown file to make; plan-<goal>.md by default", { placeholder: "FILE" }),
    agent: field.text("The agent that plans; by default the first that models.yaml lists", {
      placeholder: "NAME",
    }),
    ...askingFields,
  },
  details:
    "The agent reads a throwaway worktree of HEAD. Its checklist is validated and saved for you to edit, with its assumptions and questions. No file is overwritten, and no task is added.",
  examples: ['deskmoot plan "Let customers pay by card" --out payments.md'],
  run: (given, context) => planTasks(context, given),
  text({ file, tasks, assumptions, questions, hint }, view) {
    const rows = view.columns(tasks.map(({ id, title }) => [id ?? "", title]));
    return sections([
      rows,
      section("Assumptions", bullets(assumptions), view),
      section("Questions", bullets(questions), view),
      `Edit ${file}, then: ${view.hint(hint)}`,
    ]);
  },
});
