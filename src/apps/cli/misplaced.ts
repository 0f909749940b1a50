import { UsageError } from "../../base/refusal.ts";
import { createView } from "../../base/view.ts";
import type { Fields } from "../../commands/call/fields.ts";
import { likeliest } from "../../commands/call/suggest.ts";
import type { Entry } from "../../commands/table.ts";
import { commandLine, nextWords } from "./route.ts";
import { type Flag, GLOBAL_FIELDS } from "./tokens.ts";
import { unknownCommand } from "./unknown-command.ts";

export function incompleteName(table: Entry[], group: string): UsageError {
  return new UsageError(`${commandLine(group)} needs one of: ${nextWords(table, group).join(", ")}.`);
}

export function optionTooEarly(table: Entry[], group: string, flag: Flag): UsageError {
  const word = flag.typed.replace(/^-+/, "");
  const option = likeliest(word, Object.keys(GLOBAL_FIELDS));
  const meant = nextWords(table, group).includes(word) ? commandLine(group, word) : option && `--${option}`;

  return new UsageError(`There is no option ${flag.typed} here.`, {
    hint: meant
      ? `Did you mean ${meant}?`
      : `A command comes before its options. See ${commandLine(group, "--help")}`,
  });
}

export function spareWord(table: Entry[], name: string, word: string, fields: Fields): UsageError {
  const members = nextWords(table, name);
  if (likeliest(word, members)) return unknownCommand(table, name, word);

  return new UsageError(`${commandLine(name)} has no use for "${createView().oneLine(word, 60)}".`, {
    hint: `${whatWouldFit(word, fields, members)}, or see ${commandLine(name, "--help")}`,
  });
}

function whatWouldFit(spare: string, fields: Fields, members: string[]): string {
  // Editors and chat programs make one long dash of two hyphens.
  if (/^[–—]\w/.test(spare)) return "Begin an option with two plain hyphens";
  if (Object.values(fields).some(({ positional }) => positional))
    return "Put text of several words in quotes";
  return members.length > 0 ? `Go on with one of ${members.join(", ")}` : "Name the option that it is for";
}
