import { threadMessages } from "../../desk/mail/message.ts";
import { readThread } from "../../desk/mail/thread.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { threadField } from "../shared-fields.ts";

export default defineCommand({
  input: { thread: threadField },
  examples: ["deskmoot thread open T-20261010T122049Z-cart_7e5e12ab"],

  async run(input, context) {
    const desk = await context.desk();
    const thread = readThread(desk, input.thread);
    const { rows, faults } = threadMessages(desk, thread.id);
    warnOfFaults(context, faults);
    return { ...thread, messages: rows };
  },

  text: (thread, view) => view.yaml(thread),
});
