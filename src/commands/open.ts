import { resolveAddress } from "../desk/seats/address.ts";
import { seatPageText } from "../features/status/records-text.ts";
import { readSeatPage } from "../features/status/seat-page.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: { address: field.positional("The seat") },
  details:
    "It shows the seat, its open tasks with their briefs, its checkpoint and handover, the mail that it " +
    "has not answered, and the command to run next. That command is a step on a task if there is one. " +
    "Otherwise it reads mail, posts a result, unblocks a task or waits. Opening a seat changes nothing, " +
    "and marks no mail as read.",
  examples: ["deskmoot open driver.cart@shop"],

  async run({ address }, context) {
    const desk = await context.desk();
    return readSeatPage(desk, resolveAddress(desk, address));
  },

  text: seatPageText,
});
