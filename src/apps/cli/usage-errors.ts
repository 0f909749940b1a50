import { UsageError } from "../../base/refusal.ts";
import { createView } from "../../base/view.ts";
import type { InputFields } from "../../commands/call/fields.ts";
import { likeliest } from "../../commands/call/input.ts";
import type { Entry } from "../../commands/table.ts";
import { type Flag, GLOBAL_FIELDS, hasFlag, nextWords, type Token, typedCommand } from "./arguments.ts";

/** Commands of atdd-flow that Deskmoot lacks, up to their first unknown word, and what to use in their place. */
const REPLACEMENTS = new Map([
  [
    "task handoff",
    "Report a phase with deskmoot post <thread> --expects-result --body '<phase and evidence>', and finished work with deskmoot task review.",
  ],
  [
    "task respond",
    "Answer a report with deskmoot result <thread> <message> --body '<answer>', and finished work with deskmoot task done or deskmoot task return.",
  ],
  [
    "cleanup",
    "Clear worktrees and branches with deskmoot gc or deskmoot seat retire. For anything else, add a task with deskmoot task add.",
  ],
  [
    "desk",
    "No Desk needs desk migrate: coordination.yaml is read as it is. Examine the Desk with deskmoot doctor.",
  ],
  [
    "linear mirror authorize",
    "Write pilot: <reference> in the config, and give that reference to deskmoot linear mirror task --apply --authorization.",
  ],
]);

export function refuseReplacedOption(command: string, tokens: Token[]): void {
  if (command !== "project configure" || !hasFlag(tokens, "vcs")) return;
  throw new UsageError("There is no option --vcs here: Deskmoot always uses Git.", {
    hint: "Leave it out. For Jujutsu, give --repository a checkout that is colocated with Git.",
  });
}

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
  return new UsageError(`There is no command "${typedCommand(group, shown)}".`, {
    hint: REPLACEMENTS.get(`${group} ${typed.toLowerCase()}`.trim()) ?? hintFor(table, group, typed),
  });
}

function hintFor(table: Entry[], group: string, typed: string): string {
  if (group === "" && typed.includes(" ")) return `To have an agent do that: ${typedCommand('run "<goal>"')}`;

  const meant = commandsMeant(table, group, typed.toLowerCase()).slice(0, MOST_SUGGESTIONS);
  if (meant.length === 0) return typedCommand(group, "--help");
  return `Did you mean ${meant.map((name) => typedCommand(name)).join(" or ")}?`;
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

export function incompleteName(table: Entry[], group: string): UsageError {
  return new UsageError(`${typedCommand(group)} needs one of: ${nextWords(table, group).join(", ")}.`);
}

export function optionTooEarly(table: Entry[], group: string, flag: Flag): UsageError {
  const word = flag.typed.replace(/^-+/, "");
  const option = likeliest(word, Object.keys(GLOBAL_FIELDS));
  const meant = nextWords(table, group).includes(word) ? typedCommand(group, word) : option && `--${option}`;

  return new UsageError(`There is no option ${flag.typed} here.`, {
    hint: meant
      ? `Did you mean ${meant}?`
      : `A command comes before its options. See ${typedCommand(group, "--help")}`,
  });
}

export function spareWord(table: Entry[], name: string, word: string, fields: InputFields): UsageError {
  const members = nextWords(table, name);
  if (likeliest(word, members)) return unknownCommand(table, name, word);

  return new UsageError(`${typedCommand(name)} has no use for "${createView().oneLine(word, 60)}".`, {
    hint: `${whatWouldFit(word, fields, members)}, or see ${typedCommand(name, "--help")}`,
  });
}

function whatWouldFit(spare: string, fields: InputFields, members: string[]): string {
  // Editors and chat programs make one long dash of two hyphens.
  if (/^[–—]\w/.test(spare)) return "Begin an option with two plain hyphens";
  if (Object.values(fields).some(({ positional }) => positional))
    return "Put text of several words in quotes";
  return members.length > 0 ? `Go on with one of ${members.join(", ")}` : "Name the option that it is for";
}
