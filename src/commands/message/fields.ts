import { field } from "../call/fields.ts";

export const threadField = field.positional("The thread's id");
export const senderField = field.actor("The seat that writes", { required: true });
export const labelField = field.text("Words for the message's id, so nothing secret; by default its kind");
