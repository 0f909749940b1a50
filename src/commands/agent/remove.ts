import { unregisterAgent } from "../../desk/registered-agents.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { name: field.positional("The registered agent") },
  details: "Its jobs stay on record, and its portfolio entry and template stay too.",
  examples: ["deskmoot agent remove lead"],

  async run({ name }, context) {
    unregisterAgent(await context.desk({ orEmpty: true }), name);
    return { id: name, removed: true };
  },

  text: ({ id }, view) => `Removed ${view.oneLine(id)}.`,
});
