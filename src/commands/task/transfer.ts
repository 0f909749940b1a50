import { transfer } from "../../desk/coordination/transfer.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { requireIdle } from "../../engine/runs/state.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    to: field.text("The main seat or a named coordinator", { required: true, placeholder: "ADDRESS" }),
    reason: field.text("Why the task moves", { required: true }),
    by: field.actor("The task's coordinator, or the main seat", { required: true }),
    authorization: field.text("The operator's message that allows it; the main seat needs one", {
      placeholder: "MESSAGE",
    }),
  },
  details:
    "The driver's branch must contain the tip of the new coordinator's branch, which becomes the task's base. The transfer is added to the task's record. No seat, branch or worktree moves.",
  examples: [
    "deskmoot task transfer shop/retry-bug --to coordinator.pay@shop --reason 'It is about payment' --by coordinator.cart@shop",
  ],
  async run({ task: { project, id }, to, reason, by, authorization }, context) {
    const desk = await context.desk();
    const actor = actingAs(desk, by, context);
    const task = readTask(desk, project, id);
    requireIdle(desk, task);
    return transfer(desk, task, actor, { to: resolveAddress(desk, to), reason, authorization });
  },
  text: ({ id, coordinator, coordinator_transfers }) =>
    `${id}  coordinator transferred  ${coordinator_transfers?.at(-1)?.from} -> ${coordinator}`,
});
