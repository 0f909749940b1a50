import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Gives the condition's first truthy value. A condition that throws is not met yet. */
export async function waitFor(condition, description = String(condition)) {
  const giveUpAt = Date.now() + PATIENCE_MS;
  let cause: unknown;

  while (Date.now() < giveUpAt) {
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(15);
  }
  throw new Error(`Gave up waiting for ${description}`, { cause });
}
