import { rankMemories } from "../../desk/journal/memory-ranking.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { chosenMemories, memoryTable, poolFields } from "./pools.ts";

export default defineCommand({
  input: {
    words: field.rest("What to look for", { required: true }),
    ...poolFields,
    limit: field.integer("The most memories to show; 0 for all", { min: 0, default: 20 }),
  },
  details: "Best match first. A word also finds its other forms, and longer words that begin with it.",
  examples: ["deskmoot memory search flaky payment tests", "deskmoot memory search redis --repo shop"],
  async run({ words, limit, ...pool }, context) {
    const memories = await chosenMemories(pool, context);
    return rankMemories(memories, words.join(" "), { prefix: true }).slice(0, limit || undefined);
  },
  text: (memories, view) => (memories.length === 0 ? "No memory matches." : memoryTable(memories, view)),
});
