import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Db, JobWithMetadata } from "pg-boss";
import { KEPT_SECONDS, type QueueParts, queueName, routeOf, toJson } from "./boss.ts";
import { type Database, SCHEMA } from "./database.ts";
import type { FleetQueue, QueueClaim } from "./queue.ts";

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

const EXPIRE_EVERY_MS = 1000;
const PRUNE_EVERY_MS = 3_600_000;

export const UPKEEP_TABLE = `
  CREATE TABLE IF NOT EXISTS ${SCHEMA}.upkeep (task text PRIMARY KEY, begun_at timestamptz NOT NULL)`;

/** Gives a row to one process of the whole fleet in each interval. */
const TAKE_TURN = `
  INSERT INTO ${SCHEMA}.upkeep VALUES ($1, now())
  ON CONFLICT (task) DO UPDATE SET begun_at = now() WHERE upkeep.begun_at < now() - $2::float * interval '1 ms'
  RETURNING now(), pg_postmaster_start_time() AS "upSince"`;

type ServerTimes = { now: Date; upSince: Date };

/** Ends silent claims and deletes old jobs, in the course of other calls. */
export function createUpkeep(parts: QueueParts) {
  let checkedAt = 0;

  async function takeTurn(task: string, everyMs: number, signal?: AbortSignal) {
    return (await parts.database.query<ServerTimes>(TAKE_TURN, [task, everyMs], signal)).rows.at(0);
  }

  return async function upkeep(everyMs: number, signal?: AbortSignal): Promise<void> {
    if (Date.now() - checkedAt < everyMs) return;
    checkedAt = Date.now();

    const times = await takeTurn("expire", EXPIRE_EVERY_MS, signal);
    if (!times) return;
    await failSilentClaims(parts, times, signal);
    if (await takeTurn("prune", PRUNE_EVERY_MS, signal)) await prune(parts);
  };
}

/** pg-boss's own limit on silence is fixed before a worker with its `--lease` is known, and ignores restarts. */
async function failSilentClaims({ boss, contents }: QueueParts, times: ServerTimes, signal?: AbortSignal) {
  const active = (await boss.jobsIn(await contents.queues(signal))).filter(({ state }) => state === "active");
  const entries = await contents.entries(active.map(({ id }) => id));
  const leases = new Map(entries.map(({ rowId, leaseMs }) => [rowId, leaseMs]));

  for (const { name, id, retryCount, heartbeatOn } of active) {
    // No one could renew while the server was down, so each claim gets one whole lease after a restart.
    const silentMs = Number(times.now) - Math.max(Number(heartbeatOn), Number(times.upSince));
    if (silentMs > (leases.get(id) ?? Infinity)) await boss.fail(name, { id, retryCount });
  }
}

async function prune({ boss, contents }: QueueParts): Promise<void> {
  await boss.supervise();
  for (const entry of await contents.olderThan(KEPT_SECONDS)) {
    if (!(await boss.jobOf(entry))) await contents.remove(entry.rowId);
  }
}
