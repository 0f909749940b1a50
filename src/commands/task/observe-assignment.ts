import { observeAssignment, requireDispatch } from "../../desk/coordination/dispatch.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { afterStoringAt } from "../message/stored.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The coordinator", { required: true }) },
  details: "Posts missing_acknowledgement or missing_start in the dispatch's thread, each at most once.",
  examples: ["deskmoot task observe-assignment shop/cart --by main@shop"],
  async run({ task, by }, context) {
    const desk = await context.desk();
    const { alert, message } = observeAssignment(desk, task, actingAs(desk, by, context));
    if (message) {
      const { thread } = requireDispatch(readTask(desk, task.project, task.id));
      await afterStoringAt(desk, context, { thread, message });
    }
    return { ...task, alert, message };
  },
  text: ({ id, alert, message }) => (alert ? `${id}  ${alert}  ${message}` : `${id}  no missing signal`),
});
