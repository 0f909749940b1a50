import { forgetMemories } from "../../desk/journal/memory.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { ids: field.rest("The memories, as memory list names them", { required: true }) },
  details: "No later prompt gets a forgotten memory. Its note stays in the workflow's journal.",
  examples: ["deskmoot memory forget N-4f1c2ab9d03e"],
  async run({ ids }, context) {
    return forgetMemories(await context.desk({ orEmpty: true }), ids);
  },
  text: (memories) => memories.map(({ id }) => `Forgot ${id}.`).join("\n"),
});
