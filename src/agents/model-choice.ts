import { Refusal } from "../store/refusal.ts";
import type { LaunchRequest } from "./adapter.ts";
import { withoutOptions } from "./own-options.ts";

const MODEL_OPTIONS = ["--model", "-m"];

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
export function modelIn(args: string[]): string | undefined {
  const named = args.flatMap((arg, index) => {
    if (MODEL_OPTIONS.includes(arg)) return args[index + 1] ?? [];
    return /^(?:--model|-m)=(.+)/.exec(arg)?.[1] ?? [];
  });
  return named.at(-1);
}

/** The portfolio's arguments with the job's model and effort in place of their own, since twice is an error. */
export function argsWithChoice({ args, model, effort }: LaunchRequest, effortOption?: string): string[] {
  const replaced: string[] = [];
  const chosen: string[] = [];
  if (model) {
    replaced.push(...MODEL_OPTIONS);
    chosen.push("--model", model);
  }
  if (effort && effortOption) {
    replaced.push(effortOption);
    chosen.push(effortOption, effort);
  }
  return [...withoutOptions(args, { switches: [], valued: replaced }), ...chosen];
}
