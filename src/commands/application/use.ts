import { resolveAddress } from "../../desk/seats/address.ts";
import { useApplication } from "../../desk/seats/binding.ts";
import { updateSeat } from "../../desk/seats/seat.ts";
import { bindingText } from "../../features/live-seats/binding.ts";
import { announcePending } from "../../features/live-seats/notices.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    seat: field.positional("The seat's address"),
    application: field.positional("A host in which it has a pane"),
  },
  examples: ["deskmoot application use driver.cart@shop tmux"],

  async run({ seat: given, application }, context) {
    const desk = await context.desk();
    const seat = updateSeat(desk, resolveAddress(desk, given), (each) =>
      useApplication(each, application.toLowerCase()),
    );
    await announcePending(desk, context, seat);
    return seat;
  },

  text: (seat) => bindingText(seat, "uses"),
});
