import { requireRetirable } from "../../desk/coordination/retirement.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { retireSeat } from "../../features/live-seats/retire.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    address: field.positional("The driver or coordinator to retire"),
    by: field.actor("The project's main seat, or the coordinator of all the driver's tasks", {
      required: true,
    }),
  },
  details:
    "Every task of the seat must be finished. Its worktree is removed only if it is clean and merged and no job is at work there. A seat whose worktree is gone, or a coordinator in the primary checkout, is retired as a record only.",
  examples: ["deskmoot seat retire driver.cart@shop --by main@shop"],
  async run({ address, by }, context) {
    const desk = await context.desk();
    const actor = actingAs(desk, by, context);
    const seat = await retireSeat(context, desk, {
      address: resolveAddress(desk, address),
      admit: (current, tasks) => requireRetirable(desk, current, tasks, actor),
    });
    return { ...seat, id: seat.address };
  },
  text: ({ address }) => `${address}  retired`,
});
