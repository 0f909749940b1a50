import { importTask } from "../../desk/tasks/brief.ts";
import { updateTask } from "../../desk/tasks/task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { briefFields } from "./brief-fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    proof: field.list("One for each criterion, in their order", { required: true, placeholder: "TEXT" }),
    doneWhen: briefFields.doneWhen,
    source: briefFields.source,
  },
  details:
    "Sets an existing task to done without a review, and lands nothing. --done-when replaces its criteria.",
  examples: ["deskmoot task import shop/cart --proof 'PR #81'"],
  async run({ task, proof, doneWhen, source }, context) {
    const brief = { criteria: doneWhen.length > 0 ? doneWhen : undefined, source };
    return updateTask(await context.desk(), task.project, task.id, (current) =>
      importTask(current, proof, brief),
    );
  },
  text: ({ id }) => `${id}  imported done`,
});
