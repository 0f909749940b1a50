import { type Command, defineCommand } from "../../../commands/call/command.ts";
import { field } from "../../../commands/call/fields.ts";
import type { Entry } from "../../../commands/table.ts";
import type { Candidate } from "./names.ts";
import { SCRIPTS } from "./scripts.ts";

export function completionCommand(table: Entry[]): Command {
  return defineCommand({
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

    async run({ shell, words }, { cwd, env }): Promise<{ script: string } | Candidate[]> {
      if (words.length === 0) return { script: SCRIPTS[shell] };
      const { complete } = await import("./candidates.ts");
      return complete(table, words, { cwd, env });
    },

    text(output, view) {
      if ("script" in output) return output.script;
      return output.map(({ word, meaning }) => `${word}\t${view.oneLine(meaning)}`).join("\n");
    },
  });
}
