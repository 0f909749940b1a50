import { Refusal } from "../../base/refusal.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import { findHandover } from "../../desk/seats/handover.ts";
import { readSeat } from "../../desk/seats/seat.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { address: field.positional("The seat") },
  examples: ["deskmoot handover show driver.cart@shop"],

  async run({ address }, context) {
    const desk = await context.desk();
    const seat = resolveAddress(desk, address);
    const handover = findHandover(desk, seat);
    if (handover) return { ...handover, id: handover.handover_id };

    readSeat(desk, seat);
    throw new Refusal("not-found", `${seat} has no handover.`, { hint: `deskmoot open ${seat}` });
  },

  text: ({ text }) => text.replace(/\n$/, ""),
});
