import { readMessage } from "../../desk/mail/message.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { message: field.positional("The message's id") },
  examples: ["deskmoot message read M-20261010T122049Z-review_7e5e12ab"],
  details: "Prints the message with its thread's id and subject. It changes no inbox.",

  async run(input, context) {
    const { thread, message } = readMessage(await context.desk(), input.message);
    return {
      schema: "atdd-workflow/message-read/v1",
      thread: { id: thread.id, subject: thread.subject },
      message,
    };
  },

  text: (output, view) => view.yaml(output),
});
