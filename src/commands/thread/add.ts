import { addParticipants } from "../../desk/mail/thread.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { threadField } from "../shared-fields.ts";

export default defineCommand({
  input: { thread: threadField, address: field.positional("The seat or group that joins") },
  examples: ["deskmoot thread add T-20261010T122049Z-cart_7e5e12ab coordinator.pay@shop"],
  details: "A newcomer also owes a result for each earlier request that went to all.",

  async run({ thread, address }, context) {
    return addParticipants(await context.desk(), thread, [address]);
  },

  text: ({ id, participants }, view) => `${view.oneLine(id)}  ${view.oneLine(participants.join(","))}`,
});
