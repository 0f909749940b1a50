import { updateSeat } from "../desk/seats/seat.ts";
import { actingAs } from "./call/actor.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { requireFilled } from "./call/input.ts";

export default defineCommand({
  input: {
    address: field.positional("The seat"),
    purpose: field.text("What the seat is for, as the address book shows it", { required: true }),
  },
  examples: ['deskmoot describe driver.cart@shop --purpose "Owns the cart and its totals"'],

  async run({ address, purpose }, context) {
    requireFilled({ purpose });
    const desk = await context.desk();
    const seat = updateSeat(desk, actingAs(desk, address, context), (current) => ({ ...current, purpose }));
    return { ...seat, id: seat.address };
  },

  text: ({ address }) => `${address}  described`,
});
