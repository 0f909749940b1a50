import { field } from "./call/fields.ts";

export const queueField = field.text("Hand jobs to this PostgreSQL queue's workers; or set DESKMOOT_QUEUE", {
  placeholder: "URL",
});
