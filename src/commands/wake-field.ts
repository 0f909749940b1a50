import { field } from "./call/fields.ts";

export const wakeField = field.choice("Whether the host tells it of mail, or it watches its queue itself", [
  "host",
  "native",
]);
