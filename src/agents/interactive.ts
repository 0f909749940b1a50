import type { LaunchRequest } from "./adapter.ts";
import { applyChoice } from "./model-choice.ts";

export interface InteractiveRequest
  extends Pick<LaunchRequest, "executable" | "args" | "session" | "model" | "effort"> {
  /** The arguments that connect it to its seat. */
  wiring: string[];
  /** The first thing that it is told. Without one it waits for a person. */
  prompt?: string;
}

interface Grammar {
  /** What precedes the id of a session to go on with, and the first prompt. */
  resume: string;
  prompt: string;
  effortOption?: string;
}

// Without `--`, an option that takes a list would swallow the prompt.
const GRAMMARS: Record<string, Grammar> = {
  claude: { resume: "--resume", prompt: "--", effortOption: "--effort" },
  codex: { resume: "resume", prompt: "--" },
  pi: { resume: "--session", prompt: "--", effortOption: "--thinking" },
  gemini: { resume: "--resume", prompt: "--prompt-interactive" },
  opencode: { resume: "--session", prompt: "--prompt" },
};

export function isInteractive(runtime: string): boolean {
  return runtime in GRAMMARS;
}

/** The command that opens the agent's own interface. Its permissions are the user's, as someone can answer. */
export function interactiveArgv(runtime: string, request: InteractiveRequest): string[] {
  const grammar = GRAMMARS[runtime];
  if (!grammar) throw new Error(`The ${runtime} runtime has no interface of its own.`);

  const { executable, session, effort, wiring, prompt } = request;
  const { kept, chosen } = applyChoice(request, runtime, grammar.effortOption);
  const options = [...kept, ...chosen, ...wiring];
  const resume = session ? [grammar.resume, session] : [];
  const opening = prompt ? [grammar.prompt, prompt] : [];
  if (runtime !== "codex") return [executable, ...options, ...resume, ...opening];

  // Codex resumes by a subcommand, which takes the options after it.
  if (effort) options.push("--config", `model_reasoning_effort=${JSON.stringify(effort)}`);
  return [executable, ...resume, ...options, ...opening];
}
