import { dismissConflict } from "../../features/sync/conflict.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { id: field.positional("The conflict's id") },
  examples: ["deskmoot conflict dismiss C-3fa81c09d2be"],
  details: "The version that lost stays on file. Other machines see the dismissal after the next sync.",
  run: async ({ id }, context) => dismissConflict(await context.desk(), id),
  text: ({ id }) => `${id}  dismissed`,
});
