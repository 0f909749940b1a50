import { closeTask } from "../../features/run/close-task.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    reason: field.text("Why it will not be done", { required: true }),
    by: field.actor("The task's coordinator", { required: true }),
  },
  details:
    "This is final. The task counts as finished, so those that depend on it can start. To ask for changes instead, use `task return`.",
  examples: ["deskmoot task reject shop/cart --by main@shop --reason 'We sell one item at a time'"],
  async run({ task, by, reason }, context) {
    const desk = await context.desk();
    const decision = { kind: "rejected", reason } as const;
    return closeTask(context, desk, task, actingAs(desk, by, context), decision);
  },
  text: ({ id, status }) => `${id}  ${status}`,
});
