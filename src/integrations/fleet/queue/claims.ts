import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Db, JobWithMetadata } from "pg-boss";
import { type QueueParts, queueName, routeOf, toJson } from "./boss.ts";
import { type Database, SCHEMA } from "./database.ts";
import type { FleetQueue, QueueClaim } from "./queue.ts";
import type { createUpkeep } from "./upkeep.ts";

const ASK_EVERY_MS = 1000;
/** Workers are many, and the runner that awaits a job looks for lost claims more often. */
const UPKEEP_EVERY_MS = 5000;

type Parts = QueueParts & {
  arrivals: ReturnType<typeof createArrivals>;
  upkeep: ReturnType<typeof createUpkeep>;
};

export function createTaking(parts: Parts): FleetQueue["claim"] {
  const { boss, database, contents, arrivals, upkeep } = parts;

  async function take(names: string[], signal?: AbortSignal): Promise<QueueClaim | undefined> {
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

/** Gives nothing if the job was forgotten since it was fetched. */
async function claimOf(job: JobWithMetadata, parts: QueueParts): Promise<QueueClaim | undefined> {
  const { boss, database, contents } = parts;
  const content = await contents.withPayload(job.id);
  if (!content) return undefined;

  const { name, id, retryCount } = job;
  // Given this in place of an id, pg-boss acts only while this delivery holds the job.
  const attempt = { id, retryCount };
  const delivery = retryCount + 1;
  let savedLeaseMs = content.leaseMs;

  async function renew(leaseMs = savedLeaseMs): Promise<boolean> {
    if ((await boss.touch(name, attempt)).affected === 0) return false;
    if (leaseMs !== savedLeaseMs) await contents.setLease(id, leaseMs);
    savedLeaseMs = leaseMs;
    return true;
  }

  const complete = async (output: unknown): Promise<boolean> => {
    await contents.saveResult(id, delivery, toJson(output));
    if ((await boss.complete(name, attempt)).affected === 1) return true;

    // The server may have completed the job and gone down before it could say so.
    const now = await boss.jobOf(content);
    return now?.state === "completed" && now.retryCount === retryCount;
  };

  async function fail(reason: string, db?: Db): Promise<boolean> {
    return (await boss.fail(name, attempt, { json: toJson(reason) }, { db })).affected === 1;
  }

  /** Fails the delivery and gives the retry back. No runner or worker may see the job in between. */
  const release = () =>
    database.transaction(async (db) => {
      if (!(await fail("It was handed back.", db))) return false;

      if (retryCount >= job.retryLimit) await boss.retry(name, id, { db });
      else await boss.update(name, undefined, { id, retryLimit: job.retryLimit + 1, db });
      return true;
    });

  return {
    id: content.id,
    route: routeOf(name),
    payload: JSON.parse(content.payload),
    delivery,
    leaseMs: content.leaseMs,
    renew,
    complete,
    fail: (reason) => fail(reason),
    release,
  };
}

/** Tells idle workers of a new job at once. It is only a fast path: they also ask at intervals. */
export function createArrivals(database: Database) {
  const heard = new EventEmitter().setMaxListeners(0);
  let listener: pg.Client | undefined;

  async function listen(): Promise<void> {
    const client = database.client();
    listener = client;

    function drop(): void {
      if (listener === client) listener = undefined;
      void client.end();
    }

    client.on("error", drop);
    client.on("notification", ({ payload }) => heard.emit(payload ?? ""));
    await client
      .connect()
      .then(() => client.query(`LISTEN ${SCHEMA}`))
      .catch(drop);
  }

  return {
    tell: (name: string) => database.query("SELECT pg_notify($1, $2)", [SCHEMA, name]),

    /** Calls `wake` for each job sent to one of these queues, and gives the way to stop. */
    async watch(names: string[], wake: () => void): Promise<() => void> {
      if (!listener) await listen();
      for (const name of names) heard.on(name, wake);
      return () => {
        for (const name of names) heard.off(name, wake);
      };
    },

    close: async () => listener?.end(),
  };
}
