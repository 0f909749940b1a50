import { UsageError } from "../../../base/refusal.ts";
import { defineCommand } from "../../../commands/call/command.ts";
import { field } from "../../../commands/call/fields.ts";
import type { Candidate } from "../../../engine/context.ts";
import { SCRIPTS } from "./scripts.ts";

export default defineCommand({
  input: {
    shell: field.choice("Your shell", ["bash", "zsh", "fish"], { positional: true, required: true }),
    words: field.rest("After --, a line's words: print what the last can become. The script uses this"),
  },
  details:
    "Tab then completes commands, options, choices, tasks, seats, projects, agents and runs, and file names elsewhere.",
  examples: [
    "deskmoot completion bash >> ~/.bashrc",
    "deskmoot completion zsh >> ~/.zshrc",
    "deskmoot completion fish > ~/.config/fish/completions/deskmoot.fish",
  ],

  async run({ shell, words }, context): Promise<{ script: string } | Candidate[]> {
    if (words.length === 0) return { script: SCRIPTS[shell] };
    if (!context.complete) throw new UsageError("Only the deskmoot program can complete a command line.");
    return context.complete(words);
  },

  text(output, view) {
    if ("script" in output) return output.script;
    return output.map(({ word, meaning }) => `${word}\t${view.oneLine(meaning)}`).join("\n");
  },
});
