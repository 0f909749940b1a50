import { Refusal } from "../base/refusal.ts";
import type { Adapter, ChoiceOptions, LaunchRequest, Mode } from "./adapter.ts";

/** Options of a program, by whether a value follows them. */
interface Options {
  switches: string[];
  valued: string[];
}

/**
 * The portfolio's arguments, less those that the adapter decides. An entry also serves live seats, where
 * its owner may well have turned the sandbox off, and that must not reach a headless reviewer.
 */
export function withoutOptions(args: string[], { switches, valued }: Options): string[] {
  const holdsValue = (arg: string): boolean =>
    valued.some((option) => arg.startsWith(option.startsWith("--") ? `${option}=` : option));

  return args.filter((arg, index) => {
    const isValue = valued.includes(args[index - 1] ?? "");
    return !isValue && !switches.includes(arg) && !valued.includes(arg) && !holdsValue(arg);
  });
}

/** The mode that the program itself is put in. Inside Deskmoot's sandbox, that is a driver's only limit. */
export function ownMode({ mode, confined }: LaunchRequest): Mode {
  return confined && mode === "edit" ? "full" : mode;
}

/** One word that no program can take for an option, a file to include or more settings. */
const SHAPES = { model: /^\w[\w.:/@+[\]-]{0,199}$/, effort: /^\w[\w-]{0,39}$/ };

export type ModelChoice = Pick<LaunchRequest, "model" | "effort">;

export function requirePlainChoice(choice: ModelChoice): void {
  for (const field of ["model", "effort"] as const) {
    const value = choice[field];
    if (value === undefined || SHAPES[field].test(value)) continue;
    throw new Refusal(`bad-${field}`, `${JSON.stringify(value.slice(0, 60))} cannot be the ${field}.`, {
      hint: `Give one word that starts with a letter or digit, such as ${field === "model" ? "sonnet or openai/gpt-5" : "high"}.`,
    });
  }
}

/** The model that a portfolio entry's arguments name. */
export function modelIn(args: string[], { choiceOptions }: Adapter): string | undefined {
  const words = args.flatMap((arg) => /^(-[\w-]+)=(.*)$/.exec(arg)?.slice(1) ?? arg);
  return words.findLast((_, index) => choiceOptions.model.includes(words[index - 1] ?? ""));
}

/** The portfolio's arguments less those that the job's choice replaces, and the arguments for that choice. */
export function applyChoice(
  { args, model, effort }: Pick<LaunchRequest, "args" | "model" | "effort">,
  options: ChoiceOptions,
): { kept: string[]; chosen: string[] } {
  const replaced: string[] = [];
  const chosen: string[] = [];
  if (model) {
    replaced.push(...options.model);
    chosen.push("--model", model);
  }
  if (effort && options.effort) {
    replaced.push(options.effort);
    chosen.push(options.effort, effort);
  }
  return { kept: withoutOptions(args, { switches: [], valued: replaced }), chosen };
}

const QUOTED = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)`;
const COMMAND = new RegExp(String.raw`(?:${QUOTED}|[<>]&|&>|[^;&|()\n])+`, "gs");
const BEFORE_REDIRECTION = new RegExp(String.raw`^(?:${QUOTED}|(?!\s\d[<>]|&>)[^<>])*`, "s");

/**
 * The commands that a shell line joins, less their redirections. Runtimes judge each by itself and
 * compare its text, so quotes and spacing are kept as written, which a shell parser would not do.
 */
export function simpleCommands(line: string): string[] {
  return (line.match(COMMAND) ?? []).flatMap((command) => BEFORE_REDIRECTION.exec(command)?.[0].trim() || []);
}
