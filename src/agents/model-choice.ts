import { Refusal } from "../base/refusal.ts";
import type { Adapter, ChoiceOptions, LaunchRequest } from "./adapter.ts";
import { withoutOptions } from "./own-options.ts";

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
