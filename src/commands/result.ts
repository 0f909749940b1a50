import { BODY_LIMIT_BYTES } from "../desk/mail/message.ts";
import { requireFilledIn } from "../engine/given-text.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { storeReply } from "./message/stored.ts";
import { labelField, senderField, threadField } from "./shared-fields.ts";

export default defineCommand({
  input: {
    thread: threadField,
    message: field.positional("The message that expects a result"),
    from: senderField,
    body: field.longText("The result, of at most 1 MB", { required: true, maxBytes: BODY_LIMIT_BYTES }),
    label: labelField,
  },
  examples: [
    "deskmoot result T-20261010T122049Z-cart_7e5e12ab M-20261010T122105Z-message_0c41d9e2 --from driver.cart@shop --body 'CI run 42'",
  ],
  details: "A result goes to the sender alone, and settles what this seat owed for the request.",

  run(input, context) {
    requireFilledIn(input.body);
    return storeReply({ ...input, kind: "result" }, context);
  },

  text: ({ id }) => id,
});
