import pLimit from "p-limit";
import PgBoss from "pg-boss";
import { createArrivals } from "./arrivals.ts";
import { connectDatabase, type Database, SCHEMA } from "./database.ts";
import { pack, queueName, rowId } from "./encoding.ts";
import { readOutcomes } from "./outcomes.ts";
import { openPresence } from "./presence.ts";
import type { Queue, QueueOptions } from "./queue.ts";
import { createTaking } from "./taking.ts";
import { createUpkeep } from "./upkeep.ts";

const LEASE_MS = 30_000;
const RETRIES = 3;
const UPKEEP_EVERY_MS = 1000;
/** How long a result waits for a runner that has gone away. */
const UNCOLLECTED_SECONDS = 14 * 24 * 3600;

export async function openBossQueue(url: string, options: QueueOptions): Promise<Queue> {
  const database = connectDatabase(url, options);
  try {
    return await queueOn(database);
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function queueOn(database: Database): Promise<Queue> {
  const boss = new PgBoss({
    db: { executeSql: database.query },
    schema: SCHEMA,
    schedule: false,
    supervise: false,
    archiveCompletedAfterSeconds: UNCOLLECTED_SECONDS,
    deleteAfterSeconds: 1,
  });
  await boss.start();

  const arrivals = createArrivals(database);
  const upkeep = createUpkeep(boss, database);
  const known = new Set<string>();
  // Two calls of `createQueue` at once can deadlock.
  const oneAtATime = pLimit(1);

  async function ensureQueue(name: string): Promise<void> {
    if (!known.has(name)) await boss.createQueue(name);
    known.add(name);
  }

  /** Repeats, since expiry deletes a row and inserts it anew, and a statement in between misses it. */
  async function untilNone(id: string, condition: string, act: (name: string, row: string) => unknown) {
    const sql = `SELECT name FROM ${SCHEMA}.job WHERE id = $1 AND ${condition}`;
    for (;;) {
      const [job] = (await database.query<{ name: string }>(sql, [rowId(id)])).rows;
      if (!job) return;
      await act(job.name, rowId(id));
    }
  }

  return {
    address: database.address,
    ...(await openPresence(database)),
    claim: createTaking({ boss, database, arrivals, upkeep }),

    async send(route, id, payload, { leaseMs = LEASE_MS, retries = RETRIES } = {}) {
      const name = queueName(route);
      const envelope = { id, ...pack(payload) };
      const expireInSeconds = Math.max(1, leaseMs / 1000);

      await oneAtATime(ensureQueue, name);
      await boss.send(name, envelope, { id: rowId(id), expireInSeconds, retryLimit: retries });
      await arrivals.tell(name);
    },

    async outcomes(ids) {
      await upkeep(UPKEEP_EVERY_MS);
      return readOutcomes(database, ids);
    },

    cancel: (id) => untilNone(id, "state < 'completed'", boss.cancel),
    forget: (id) => untilNone(id, "true", boss.deleteJob),

    async close() {
      await Promise.all([arrivals.close(), database.close()]);
    },
  };
}
