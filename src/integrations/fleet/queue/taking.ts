import { setTimeout as sleep } from "node:timers/promises";
import type { createArrivals } from "./arrivals.ts";
import type { QueueParts } from "./boss.ts";
import { claimOf } from "./claims.ts";
import { queueName } from "./encoding.ts";
import type { Claim, Queue } from "./queue.ts";
import type { createUpkeep } from "./upkeep.ts";

const ASK_EVERY_MS = 1000;
/** Workers are many, and the runner that awaits a job looks for lost claims more often. */
const UPKEEP_EVERY_MS = 5000;

type Parts = QueueParts & {
  arrivals: ReturnType<typeof createArrivals>;
  upkeep: ReturnType<typeof createUpkeep>;
};

export function createTaking(parts: Parts): Queue["claim"] {
  const { boss, database, contents, arrivals, upkeep } = parts;

  async function take(names: string[], signal?: AbortSignal): Promise<Claim | undefined> {
    const db = { executeSql: (sql: string, values?: unknown[]) => database.query(sql, values, signal) };
    await upkeep(UPKEEP_EVERY_MS, signal);

    // An empty queue costs one read however many routes a worker serves, and no route starves another.
    const inUse = (await contents.queues(signal)).filter((name) => names.includes(name));
    const heads = await Promise.all(inUse.map((name) => boss.findJobs(name, { queued: true, limit: 1, db })));
    const oldestFirst = heads.flat().sort((a, b) => Number(a.createdOn) - Number(b.createdOn));

    for (const { name } of oldestFirst) {
      const [job] = await boss.fetch<object>(name, { includeMetadata: true, db });
      const claim = job && (await claimOf(job, parts));
      if (claim) return claim;
    }
    return undefined;
  }

  /** Watches before it asks, so that a job sent in between cuts the wait short. */
  async function takeOrWait(names: string[], waitMs: number, signal?: AbortSignal) {
    const woken = new AbortController();
    const wake = () => woken.abort();
    const unwatch = await arrivals.watch(names, wake);
    signal?.addEventListener("abort", wake);

    try {
      const claim = await take(names, signal);
      if (!claim) await sleep(waitMs, undefined, { signal: woken.signal }).catch(() => {});
      return claim;
    } finally {
      unwatch();
      signal?.removeEventListener("abort", wake);
    }
  }

  return async function claim(routes, { waitMs = 0, signal } = {}) {
    const names = routes.map(queueName);
    const until = Date.now() + waitMs;

    try {
      while (!signal?.aborted) {
        const leftMs = until - Date.now();
        if (leftMs <= 0) return await take(names, signal);

        const taken = await takeOrWait(names, Math.min(leftMs, ASK_EVERY_MS), signal);
        if (taken) return taken;
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
    return undefined;
  };
}
