import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";

const OUTAGE_PAUSE_MS = 1000;

export function isOutage(error: unknown): boolean {
  return error instanceof Refusal && error.code === "queue-unreachable";
}

/** Repeats a call for as long as the queue is away. An abort lets a call that is under way finish. */
export async function retryInOutage<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isOutage(error)) throw error;
      await sleep(OUTAGE_PAUSE_MS, undefined, { signal });
    }
  }
}

/** The same for a runner, whom Ctrl-C must free at once. */
export function outwaitingOutage<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  return retryInOutage(signal, () => unlessAborted(signal, call));
}

export function unlessAborted<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    call()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}
