import { deferTask } from "../../desk/coordination/disposition.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { requireAssignable } from "../../desk/seats/seat.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: {
    task: field.task(),
    reason: field.text("Why the task has to wait", { required: true }),
    owner: field.text("The seat that looks at it again", { required: true, placeholder: "ADDRESS" }),
    trigger: field.text("What would let it go on", { required: true }),
    reviewAt: field.text("When to look at it again, in ISO 8601", { required: true, placeholder: "DATE" }),
    by: field.actor("The task's coordinator", { required: true }),
  },
  details: "The task is blocked until `task unblock`. The date alone does not release it.",
  examples: [
    "deskmoot task defer shop/cart --by main@shop --reason 'No prices yet' --owner main@shop --trigger 'The price list arrives' --review-at 2027-03-01",
  ],
  run: ({ reason, trigger, reviewAt, ...input }, context) =>
    takeStep(input, context, (task, actor, desk) => {
      const owner = resolveAddress(desk, input.owner);
      requireAssignable(desk, task.project, owner);
      return deferTask(task, actor, { reason, owner, trigger, review_at: reviewAt });
    }),
  text: ({ id }) => `${id}  deferred`,
});
