import { resolve } from "node:path";
import { shellWord } from "../../base/shell-word.ts";
import type { View } from "../../base/view.ts";
import type { Entry } from "../../commands/table.ts";
import { nextWords } from "./arguments.ts";

/** The program's name, where it is no part of a path or a comment's command, then its next word and the rest. */
const COMMAND_LINE = /(?<![\w/.@-])deskmoot (?=([a-z-]+)((?:(?!deskmoot ).)*))/g;

/** Gives each command in a hint the Desk that `--root` named, so that it works from any folder or shell. */
export function withRoot(table: Entry[], root: string): View["hint"] {
  const commands = new Set(nextWords(table, ""));
  const program = `deskmoot --root ${shellWord(resolve(root))} `;

  return (text) =>
    text.replace(COMMAND_LINE, (bare, word: string, rest: string) =>
      // `init` is given its folder, and a hint that speaks of `--root` means another Desk.
      commands.has(word) && word !== "init" && !rest.includes("--root") ? program : bare,
    );
}
