export interface WayOn {
  words?: string;
  command?: string;
}

const BETWEEN_WAYS = /\n|[,.;] (?=or\b[^:"'\n]{0,200}:? deskmoot )/i;
const OPTIONAL_END = / \[[^[\]]*\]$/;
const COMMAND = /^(?:(.*?:|or) )??((?:deskmoot|git|gh) .*)$/i;

/** A hint may offer several commands, with words between them. Only a command is fit to be pasted. */
export function waysOn(hint: string): WayOn[] {
  return hint.split(BETWEEN_WAYS).flatMap((part): WayOn[] => {
    const text = part.trim();
    const [, words, command] = COMMAND.exec(text) ?? [];
    // A sentence may start with the program's name too.
    if (command && /^[a-z]/.test(command)) return [{ words, command: command.replace(OPTIONAL_END, "") }];
    return text ? [{ words: text }] : [];
  });
}
