import { field } from "../call/fields.ts";

export const threadField = field.positional("The thread's id");
export const senderField = field.actor("The seat that writes", { required: true });
export const labelField = field.text("Words for the message's id, so nothing secret; by default its kind");

export const wakeField = field.choice("Whether the host tells it of mail, or it watches its queue itself", [
  "host",
  "native",
]);
