import { UsageError } from "../../base/refusal.ts";
import { createView } from "../../base/view.ts";
import { likeliest } from "../../commands/call/suggest.ts";
import type { Entry } from "../../commands/table.ts";
import { REPLACEMENTS } from "./replacements.ts";
import { commandLine, nextWords } from "./route.ts";

const MOST_SUGGESTIONS = 3;

/** Words that other tools use for the same thing. Within a row, the earlier is the better guess. */
const SYNONYMS = [
  ["list", "ls"],
  ["show", "open", "read", "status", "view", "get", "info"],
  ["add", "init", "start", "new", "create"],
  ["amend", "configure", "edit", "update"],
  ["remove", "discard", "retire", "forget", "rm", "delete"],
  ["cancel", "discard", "stop", "abort"],
  ["land", "merge"],
];

export function unknownCommand(table: Entry[], group: string, typed: string): UsageError {
  const shown = createView().oneLine(typed, 60);
  return new UsageError(`There is no command "${commandLine(group, shown)}".`, {
    hint: REPLACEMENTS.get(`${group} ${typed.toLowerCase()}`.trim()) ?? hintFor(table, group, typed),
  });
}

function hintFor(table: Entry[], group: string, typed: string): string {
  if (group === "" && typed.includes(" ")) return `To have an agent do that: ${commandLine('run "<goal>"')}`;

  const meant = commandsMeant(table, group, typed.toLowerCase()).slice(0, MOST_SUGGESTIONS);
  if (meant.length === 0) return commandLine(group, "--help");
  return `Did you mean ${meant.map((name) => commandLine(name)).join(" or ")}?`;
}

/** A word that is right in another place is likelier than a slip: `land` is `task land`, and not `plan`. */
function commandsMeant(table: Entry[], group: string, typed: string): string[] {
  if (typed === "version") return ["--version"];

  const members = nextWords(table, group);
  const names = table.map(({ name }) => name);
  const inGroup = (word: string): string => `${group} ${word}`.trim();
  if (members.includes(typed)) return [inGroup(typed)];

  const inAnyGroup = (word: string): string[] => names.filter((name) => name.endsWith(` ${word}`));
  const beforeGroup = (word: string): string => `${word} ${group}`;
  const synonyms = SYNONYMS.find((row) => row.includes(typed)) ?? [];
  const guesses = [beforeGroup(typed), ...synonyms.map(inGroup), ...synonyms.map(beforeGroup)];

  const rightWord =
    group === ""
      ? [typed, ...synonyms].flatMap(inAnyGroup)
      : guesses.filter((name) => names.includes(name)).slice(0, 1);
  if (rightWord.length > 0) return [...new Set(rightWord)];

  const sibling = likeliest(typed, members);
  return sibling ? [inGroup(sibling)] : inAnyGroup(typed);
}
