import { BODY_LIMIT_BYTES } from "../desk/mail/message.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { storeReply } from "./message/stored.ts";
import { labelField, senderField, threadField } from "./shared-fields.ts";

export default defineCommand({
  input: {
    thread: threadField,
    message: field.positional("The message that you received"),
    from: senderField,
    body: field.longText("Words to go with it", { maxBytes: BODY_LIMIT_BYTES }),
    label: labelField,
  },
  examples: [
    "deskmoot receipt T-20261010T122049Z-cart_7e5e12ab M-20261010T122105Z-message_0c41d9e2 --from driver.cart@shop",
  ],
  details:
    "A receipt goes to the sender alone, and cannot be answered. If the message expects a result, you " +
    "still owe that.",

  run: (input, context) =>
    storeReply({ ...input, kind: "receipt", body: input.body ?? `Received ${input.message}.` }, context),

  text: ({ id }) => id,
});
