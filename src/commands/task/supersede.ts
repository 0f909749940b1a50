import { closeTask } from "../../features/run/close-task.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    reason: field.text("What takes its place", { required: true }),
    by: field.actor("The task's coordinator, or the main seat", { required: true }),
    authorization: field.text("The operator's message that lets the main seat act for the coordinator", {
      placeholder: "MESSAGE",
    }),
  },
  details:
    "This is final. The task counts as finished, so those that depend on it can start. Its branch and worktree stay. " +
    "The main seat may act for a coordinator that has no unblocked task ready or in progress. Any change " +
    "to the task voids the operator's consent.",
  examples: ["deskmoot task supersede shop/cart --by main@shop --reason 'The checkout task covers it'"],
  async run({ task, by, reason, authorization }, context) {
    const desk = await context.desk();
    const decision = { kind: "superseded", reason, authorization } as const;
    return closeTask(context, desk, task, actingAs(desk, by, context), decision);
  },
  text: ({ id, status }) => `${id}  ${status}`,
});
