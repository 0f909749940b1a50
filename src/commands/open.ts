import { resolveAddress } from "../desk/seats/address.ts";
import { seatPageText } from "../features/status/records-text.ts";
import { readSeatPage } from "../features/status/seat-page.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: { address: field.positional("The seat") },
  details:
    "The seat, its open tasks with their briefs, its checkpoint and handover, the mail that it has not " +
    "answered, and the command to run next. It changes nothing, and marks no mail as read. " +
    "That command is a step on a task if there is one, else reading mail, posting a result, unblocking a " +
    "task or waiting.",
  examples: ["deskmoot open driver.cart@shop"],

  async run({ address }, context) {
    const desk = await context.desk();
    return readSeatPage(desk, resolveAddress(desk, address));
  },

  text: seatPageText,
});
