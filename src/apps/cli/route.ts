import type { Entry } from "../../commands/table.ts";
import { isGlobal, tokenize, type Word } from "./tokens.ts";

export interface CommandRoute {
  /** The longest run of leading words that names a command or a group. Empty at the top. */
  name: string;
  /** Absent where the name is only a group's. */
  entry: Entry | undefined;
  /** The argv without that name. The word in `help task` or `task help` has become `--help`. */
  argv: string[];
}

export function findRoute(table: Entry[], argv: string[]): CommandRoute {
  const words = leadingWords(argv);

  let name = "";
  let helpWord: Word | undefined;
  const used = new Set<number>();
  for (const word of words) {
    // After a command's whole name, the word may be its input, as in `memory search help`.
    if (word.text === "help" && !helpWord && !table.some((entry) => entry.name === name)) {
      helpWord = word;
      continue;
    }
    if (!nextWords(table, name).includes(word.text)) break;
    name = `${name} ${word.text}`.trim();
    used.add(word.index);
  }

  return {
    name,
    entry: table.find((entry) => entry.name === name),
    argv: argv
      .map((word, index) => (index === helpWord?.index ? "--help" : word))
      .filter((_, index) => !used.has(index)),
  };
}

/** Only the global flags may come before or within a command's name. */
function leadingWords(argv: string[]): Word[] {
  const words: Word[] = [];
  for (const token of tokenize(argv, {})) {
    if (token.kind === "word" && !token.literal) words.push(token);
    else if (token.kind === "word" || !isGlobal(token)) break;
  }
  return words;
}

export function entriesUnder(table: Entry[], group: string): Entry[] {
  return group === "" ? table : table.filter((entry) => entry.name.startsWith(`${group} `));
}

/** The words that can follow `group` in a command's name. */
export function nextWords(table: Entry[], group: string): string[] {
  const depth = group === "" ? 0 : group.split(" ").length;
  return [...new Set(entriesUnder(table, group).flatMap((entry) => entry.name.split(" ")[depth] ?? []))];
}

export function typedCommand(...words: string[]): string {
  return ["deskmoot", ...words].filter(Boolean).join(" ");
}
