import type { Context } from "../../engine/context.ts";

/** What each command has noted so far. Most notices are about an agent, and alike for every task. */
const NOTED = new WeakMap<Context, Set<string>>();

/** The context of one task's run among several: every line that it shows says whose it is. */
export function taskContext(context: Context, task: string, signal: AbortSignal): Context {
  const { progress } = context;
  const named = (text: string): string => `${task}: ${text}`;
  const noted = NOTED.get(context) ?? new Set();
  NOTED.set(context, noted);

  return {
    ...context,
    signal,
    note(text) {
      if (!noted.has(text)) context.note(named(text));
      noted.add(text);
    },
    warn: (text) => context.warn(named(text)),
    progress: {
      update: (key, step) => progress.update(key, { ...step, label: named(step.label) }),
      finish: (key, outcome) => progress.finish(key, { ...outcome, text: named(outcome.text) }),
    },
  };
}
