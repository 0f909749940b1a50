import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [15, 200];

/** Gives the condition's first truthy value. A condition that throws is not met yet. */
export async function waitFor(condition, description = String(condition)) {
  const giveUpAt = Date.now() + PATIENCE_MS;
  let cause: unknown;

  while (Date.now() < giveUpAt) {
    const askedAt = Date.now();
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    // A condition that starts a program must not take the core from the one that it waits for.
    await sleep(Math.min(Math.max(2 * (Date.now() - askedAt), SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }
  throw new Error(`Gave up waiting for ${description}`, { cause });
}
