import { defineCommand } from "../call/command.ts";
import { chosenMemories, memoryTable, poolFields } from "./pools.ts";

export default defineCommand({
  input: poolFields,
  details: "A memory is a note that was written with workflow note --remember. The oldest comes first.",
  examples: ["deskmoot memory list", "deskmoot memory list --agent codex --repo shop"],
  run: chosenMemories,
  text: (memories, view) => (memories.length === 0 ? "No memories." : memoryTable(memories, view)),
});
