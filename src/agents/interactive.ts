import type { LaunchRequest } from "./adapter.ts";
import { ADAPTERS } from "./adapters.ts";
import { applyChoice } from "./model-choice.ts";

export interface InteractiveRequest
  extends Pick<LaunchRequest, "executable" | "args" | "session" | "model" | "effort"> {
  /** The arguments that connect it to its seat. */
  wiring: string[];
  /** The first thing that it is told. Without one it waits for a person. */
  prompt?: string;
}

export function isInteractive(runtime: string): boolean {
  return ADAPTERS[runtime]?.interactive !== undefined;
}

/** The command that opens the agent's own interface. Its permissions are the user's, as someone can answer. */
export function interactiveArgv(runtime: string, request: InteractiveRequest): string[] {
  const { interactive, choiceOptions } = ADAPTERS[runtime] ?? {};
  if (!interactive || !choiceOptions) throw new Error(`The ${runtime} runtime has no interface of its own.`);

  const { executable, session, effort, wiring, prompt } = request;
  const ownEffort = effort ? interactive.effort?.(effort) : undefined;
  const { kept, chosen } = applyChoice(
    ownEffort ? { ...request, effort: undefined } : request,
    choiceOptions,
  );
  const options = [...kept, ...chosen, ...wiring, ...(ownEffort ?? [])];
  const resume = session ? [interactive.resume, session] : [];
  const opening = prompt ? [interactive.prompt, prompt] : [];

  // A subcommand takes the options after it.
  const isSubcommand = !interactive.resume.startsWith("-");
  return [executable, ...(isSubcommand ? [...resume, ...options] : [...options, ...resume]), ...opening];
}
