import { type Command, defineCommand } from "../../../commands/call/command.ts";
import { field } from "../../../commands/call/fields.ts";
import type { Entry } from "../../../commands/table.ts";
import type { Candidate } from "./candidates.ts";

// Each script asks the program at every Tab, so a saved copy outlasts an upgrade. With no answer it offers files.

const bash = `_deskmoot() {
  local word meaning words=() begun=""
  # Bash splits --flag=value and main@shop into three words each.
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do
    if [[ $begun && ($word == [=@] || ($word && $begun == *[=@])) ]]; then
      begun+=$word
      words[\${#words[@]} - 1]=$begun
    else
      begun=$word
      words+=("$word")
    fi
  done

  # It replaces only the end of such a word, which it passes as $2.
  local kept=\${begun%"$2"}
  COMPREPLY=()
  while read -r word meaning; do
    COMPREPLY+=("\${word#"$kept"}")
  done < <(deskmoot completion bash -- "\${words[@]}" 2>/dev/null)
}
complete -o default -F _deskmoot deskmoot`;

const zsh = `#compdef deskmoot
_deskmoot() {
  local word meaning
  local -a candidates
  deskmoot completion zsh -- "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null | while read -r word meaning; do
    candidates+=("\${word//:/\\\\:}\${meaning:+:$meaning}")
  done

  if (( $#candidates )); then
    _describe deskmoot candidates
  else
    compset -P 1 '--*='
    _files
  fi
}
if [[ $funcstack[1] == _deskmoot ]]; then
  _deskmoot
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
  compdef _deskmoot deskmoot
fi`;

const fish = `function __deskmoot_ask
    set -l before (commandline -opc)
    set -e before[1]
    set -l begun (commandline -ct)
    set -g __deskmoot_candidates (deskmoot completion fish -- $before "$begun" 2>/dev/null)
    set -q __deskmoot_candidates[1]
end
complete -c deskmoot -f -n __deskmoot_ask -a '$__deskmoot_candidates'`;

const SCRIPTS = { bash, zsh, fish };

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
