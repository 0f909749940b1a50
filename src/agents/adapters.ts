import { basename } from "node:path";
import { Refusal } from "../base/refusal.ts";
import type { Adapter } from "./adapter.ts";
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
