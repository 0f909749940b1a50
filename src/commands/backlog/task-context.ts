import type { Context } from "../context.ts";

/** The context of one task's run among several: every line that it shows says whose it is. */
export function taskContext(context: Context, task: string, signal: AbortSignal): Context {
  const { progress } = context;
  const named = (text: string): string => `${task}: ${text}`;

  return {
    ...context,
    signal,
    note: (text) => context.note(named(text)),
    warn: (text) => context.warn(named(text)),
    progress: {
      update: (key, step) => progress.update(key, { ...step, label: named(step.label) }),
      finish: (key, outcome) => progress.finish(key, { ...outcome, text: named(outcome.text) }),
    },
  };
}
