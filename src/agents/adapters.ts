import { basename } from "node:path";
import { Refusal } from "../base/refusal.ts";
import type { Adapter, LaunchRequest, Needs } from "./adapter.ts";
import { applyChoice } from "./arguments.ts";
import { acp } from "./runtimes/acp.ts";
import { claude } from "./runtimes/claude.ts";
import { codex } from "./runtimes/codex.ts";
import { command } from "./runtimes/command.ts";
import { gemini } from "./runtimes/gemini.ts";
import { opencode } from "./runtimes/opencode.ts";
import { pi } from "./runtimes/pi.ts";

/** In the order of a new portfolio, strongest first. */
export const ADAPTERS: Record<string, Adapter> = { claude, codex, pi, gemini, opencode, acp, command };

/** An entry's `runtime` decides; without one, the name of its executable does. */
export function adapterFor(entry: { runtime?: string; executable: string }): Adapter {
  const { runtime, executable } = entry;
  const wanted = runtime?.toLowerCase() ?? runtimeNamed(executable);
  const adapter = Object.values(ADAPTERS).find((each) => each.runtime === wanted);
  if (adapter) return adapter;

  const cause =
    runtime === undefined
      ? `The name of the program ${executable} does not tell which runtime it is.`
      : `There is no runtime named ${runtime}.`;
  throw new Refusal("unknown-runtime", cause, {
    hint: `Set that entry's \`runtime\` in models.yaml to one of: ${Object.keys(ADAPTERS).join(", ")}.`,
  });
}

/** The runtime that a program's name tells. */
export function runtimeNamed(executable: string): string | undefined {
  const name = basename(executable).toLowerCase();
  return Object.values(ADAPTERS).find(({ program }) => program?.name === name)?.runtime;
}

/** Such as `codex-acp`, `@agentclientprotocol/claude-agent-acp@latest` and `@google/gemini-cli`. */
const PACKAGE_NAME = /^([a-z]+)(?:-[a-z]+)*-(?:acp|cli)(?:@.*)?$/;

/** The folders and files in which the agent programs keep their logins and sessions. */
export function agentHomes(env: NodeJS.ProcessEnv): string[] {
  return [...new Set(Object.values(ADAPTERS).flatMap(({ state }) => state?.homes(env) ?? []))];
}

/** An `acp` or `command` entry that runs a program that we know needs what that program does. */
export function needsOf(adapter: Adapter, request: LaunchRequest): Needs {
  const { executable, args } = request;
  const packaged = [executable, ...args].map((word) => PACKAGE_NAME.exec(basename(word))?.[1] ?? "");
  const runtime = [executable, ...packaged].map(runtimeNamed).find(Boolean);
  const state = adapter.state ?? ADAPTERS[runtime ?? ""]?.state;
  return state?.needs(request) ?? { folders: [], variables: [] };
}

interface InteractiveRequest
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
