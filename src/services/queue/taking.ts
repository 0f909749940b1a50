import { setTimeout as sleep } from "node:timers/promises";
import type PgBoss from "pg-boss";
import type { createArrivals } from "./arrivals.ts";
import { claimOf, type Envelope } from "./claim.ts";
import { type Database, SCHEMA } from "./database.ts";
import { queueName } from "./encoding.ts";
import type { Claim, Queue } from "./queue.ts";
import type { createUpkeep } from "./upkeep.ts";

const ASK_EVERY_MS = 1000;
/** Workers are many, and the runner that awaits a job looks for lost claims more often. */
const UPKEEP_EVERY_MS = 5000;

/** One cheap read however many routes a worker serves, and no route starves another. */
const WITH_WORK = `
  SELECT name FROM ${SCHEMA}.job WHERE name = ANY($1) AND state < 'active'
  GROUP BY name ORDER BY  min(created_on)`;

type Parts = {
  boss: PgBoss;
  database: Database;
  arrivals: ReturnType<typeof createArrivals>;
  upkeep: ReturnType<typeof createUpkeep>;
};

export function createTaking({ boss, database, arrivals, upkeep }: Parts): Queue["claim"] {
  /** pg-boss's `fetch` turns every error into "no jobs". */
  async function fetchOne(name: string, signal?: AbortSignal) {
    let statement: ReturnType<Database["query"]> | undefined;
    function executeSql(sql: string, values: unknown[]) {
      statement = database.query(sql, values, signal);
      return statement;
    }

    const [job] = await boss.fetch<Envelope>(name, { includeMetadata: true, db: { executeSql } });
    await statement;
    return job;
  }

  async function take(names: string[], signal?: AbortSignal): Promise<Claim | undefined> {
    await upkeep(UPKEEP_EVERY_MS, signal);

    for (const { name } of (await database.query<{ name: string }>(WITH_WORK, [names], signal)).rows) {
      const job = await fetchOne(name, signal);
      if (job) return claimOf(job, boss, database);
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
