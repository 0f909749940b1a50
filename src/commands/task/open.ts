import { readTask } from "../../desk/tasks/task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { task: field.task() },
  examples: ["deskmoot task open shop/retry-bug", "deskmoot task open shop/retry-bug --json"],

  async run({ task }, context) {
    return readTask(await context.desk(), task.project, task.id);
  },

  text: ({ project: _project, id: _id, ...stored }, view) => view.yaml(stored),
});
