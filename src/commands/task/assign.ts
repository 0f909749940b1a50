import { UsageError } from "../../base/refusal.ts";
import { requireDispatch, type Terms } from "../../desk/coordination/dispatch.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { assignToSeat } from "../../features/tasks/assign-and-finish.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field, type InputOf } from "../call/fields.ts";
import { afterStoringAt } from "../message/stored.ts";

const input = {
  task: field.task(),
  assignee: field.text("The seat that does the work", { required: true, placeholder: "ADDRESS" }),
  immediate: field.flag("Also send a dispatch to the assignee's native queue"),
  priority: field.text("With --immediate: how urgent it is"),
  mutationBoundary: field.text("With --immediate: what the assignee may change", { placeholder: "TEXT" }),
  by: field.actor("The coordinator", { required: true }),
};

export default defineCommand({
  input,
  details:
    "A task is assigned once, while it is todo. If a dispatch was interrupted, the same command finishes it. " +
    "The priority and the boundary together may hold 10,000 characters.",
  examples: [
    "deskmoot task assign shop/cart --assignee driver.cart@shop --by main@shop",
    "deskmoot task assign shop/cart --assignee driver.cart@shop --by main@shop --immediate --priority high --mutation-boundary src/cart",
  ],
  async run(given, context) {
    const terms = termsOf(given);
    const desk = await context.desk();
    const actor = actingAs(desk, given.by, context);
    const assignee = resolveAddress(desk, given.assignee);

    const task = await assignToSeat(desk, given.task, { actor, assignee, terms });
    if (terms) await afterStoringAt(desk, context, requireDispatch(task));
    return task;
  },
  text: ({ id, assignee }, _view, { immediate }) =>
    `${id}  assigned  ${assignee}${immediate ? "  dispatched" : ""}`,
});

function termsOf({ immediate, priority, mutationBoundary }: InputOf<typeof input>): Terms | undefined {
  if (!immediate && priority === undefined && mutationBoundary === undefined) return undefined;
  if (immediate && priority?.trim() && mutationBoundary?.trim()) {
    return { priority, mutation_boundary: mutationBoundary };
  }
  throw new UsageError("--immediate, --priority and --mutation-boundary go together, and none may be empty.");
}
