import type { Reason } from "./state.ts";

export interface StallOptions {
  /** Whether the program has said its last word, and so ought to exit. */
  isFinished?(): boolean;
  /** Whether the program has a reason to be silent, such as a running tool. */
  isBusy?(): boolean;
  idleMs?: number;
  /** Called about once a second while the program is silent and not busy. */
  onSilence?(ms: number): void;
}

const LINGER_MS = 2000;
const SILENCE_REPORT_MS = 1000;
// A longer gap between two looks means that the machine slept or this process was stopped.
const LONGEST_STEP_MS = 250;

/** Makes a judge that is asked at every look whether a living program has lingered or stalled. */
export function stallDetector(options: StallOptions): (outputBytes: number) => Reason | undefined {
  let lookedAt = performance.now();
  let lastBytes = 0;
  let silentMs = 0;
  let lingeredMs = 0;

  return (outputBytes) => {
    const now = performance.now();
    const step = Math.min(now - lookedAt, LONGEST_STEP_MS);
    const active = outputBytes !== lastBytes || options.isBusy?.();
    lookedAt = now;
    lastBytes = outputBytes;

    if (options.isFinished?.()) {
      lingeredMs += step;
      return lingeredMs >= LINGER_MS ? "lingered" : undefined;
    }
    lingeredMs = 0;

    const reportsBefore = Math.floor(silentMs / SILENCE_REPORT_MS);
    silentMs = active ? 0 : silentMs + step;
    if (Math.floor(silentMs / SILENCE_REPORT_MS) > reportsBefore) options.onSilence?.(Math.round(silentMs));
    return options.idleMs !== undefined && silentMs > options.idleMs ? "stalled" : undefined;
  };
}
