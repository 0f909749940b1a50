import { setTimeout as sleep } from "node:timers/promises";

/** Looks until what it sees is final or the time is up, and gives the last thing seen. */
export async function pollUntil<Seen>(
  look: () => Seen | Promise<Seen>,
  isFinal: (seen: Seen) => boolean,
  { forMs, everyMs }: { forMs: number; everyMs: number },
): Promise<Seen> {
  const giveUpAt = performance.now() + forMs;
  for (;;) {
    const seen = await look();
    const left = giveUpAt - performance.now();
    if (isFinal(seen) || left <= 0) return seen;
    await sleep(Math.min(everyMs, left));
  }
}
