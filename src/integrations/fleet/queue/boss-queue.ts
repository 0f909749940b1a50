import type { JobWithMetadata } from "pg-boss";
import { Refusal } from "../../../base/refusal.ts";
import { Boss, isWaiting, type QueueParts, queueName, RETRIES, routeOf, rowId, toJson } from "./boss.ts";
import { createArrivals, createTaking, createUpkeep, UPKEEP_TABLE } from "./claims.ts";
import { CONTENT, CONTENT_TABLE, type ContentEntry, type Contents, contentsIn } from "./contents.ts";
import { connectDatabase, type Database, SCHEMA } from "./database.ts";
import {
  type Backlog,
  type FleetQueue,
  type FleetWorker,
  PRESENCE_MS,
  type Presence,
  type QueueOptions,
  type QueueOutcome,
} from "./queue.ts";

const LOST_AFTER = `${3 * PRESENCE_MS} milliseconds`;
const LISTED_FOR = "1 hour";

const WORKER_TABLE = `
  CREATE TABLE IF NOT EXISTS ${SCHEMA}.worker (
    id text PRIMARY KEY,
    presence json NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at timestamptz NOT NULL DEFAULT now()
  )`;

const DELETE_UNLISTED = `DELETE FROM ${SCHEMA}.worker WHERE seen_at < now() - interval '${LISTED_FOR}'`;

const ANNOUNCE = `
  INSERT INTO ${SCHEMA}.worker (id, presence) VALUES ($1, $2)
  ON CONFLICT (id) DO UPDATE SET presence = excluded.presence, seen_at = now()`;

const WORKERS = `
  SELECT presence, started_at, seen_at, seen_at < now() - interval '${LOST_AFTER}' AS lost
  FROM ${SCHEMA}.worker WHERE seen_at >= now() - interval '${LISTED_FOR}' ORDER BY id`;

type WorkerRow = { presence: Presence; started_at: Date; seen_at: Date; lost: boolean };

/** Who is there, for people to see. No claim depends on it. */
async function openPresence(database: Database): Promise<Pick<FleetQueue, "announce" | "leave" | "workers">> {
  await database.query(DELETE_UNLISTED);

  return {
    async announce(presence) {
      await database.query(ANNOUNCE, [presence.id, JSON.stringify(presence)]);
    },

    async leave(workerId) {
      await database.query(`DELETE FROM ${SCHEMA}.worker WHERE id = $1`, [workerId]);
    },

    workers: async () => (await database.query<WorkerRow>(WORKERS)).rows.map(workerOf),
  };
}

function workerOf({ presence, started_at, seen_at, lost }: WorkerRow): FleetWorker {
  return {
    ...presence,
    state: lost ? "lost" : presence.state,
    started_at: started_at.toISOString(),
    seen_at: seen_at.toISOString(),
  };
}

const OLDER_JOBS = "deskmoot.job";

/** A run sends its cancelled and failed jobs anew when it is resumed. */
const WORTH_MOVING = `SELECT id, name FROM ${OLDER_JOBS} WHERE state <= 'completed' ORDER BY created_on`;

const OLDER_CONNECTIONS = `
  SELECT FROM pg_stat_activity
  WHERE datname = current_database() AND application_name = 'deskmoot'
    AND application_name <> current_setting('application_name')`;

const MOVE = `
  WITH older AS (DELETE FROM ${OLDER_JOBS} WHERE id = $1 RETURNING *)
  INSERT INTO ${CONTENT} (row_id, id, queue, lease_ms, payload, result)
  SELECT id, data->>'id', $2, extract(epoch FROM expire_in) * 1000, data->>'json',
    CASE WHEN state = 'completed' THEN output->>'json' END
  FROM older
  RETURNING result IS NOT NULL AS completed`;

/** Moves each unfinished job and uncollected result in one transaction, so a kill loses and doubles none. */
async function moveOlderJobs({ boss, database }: QueueParts): Promise<void> {
  const found = await database.query("SELECT WHERE to_regclass($1) IS NOT NULL", [OLDER_JOBS]);
  if (found.rowCount === 0) return;

  const { rows } = await database.query<{ id: string; name: string }>(WORTH_MOVING);
  if (rows.length > 0 && (await database.query(OLDER_CONNECTIONS)).rowCount !== 0) {
    throw new Refusal("queue-in-use", `Deskmoot 0.1.0 still works on the queue at ${database.address}.`, {
      hint: "Stop its workers and runners, then repeat the command. The jobs that they leave are taken over.",
    });
  }

  for (const { id, name } of rows) {
    const [, project = "", agent = ""] = name.split("/").map(decodeURIComponent);
    const queue = queueName({ project, agent });
    await boss.ensureQueue(queue);

    await database.transaction(async (db) => {
      const [moved] = (await db.executeSql(MOVE, [id, queue])).rows;
      if (moved) await boss.send(queue, {}, { id, db });
      if (moved?.completed) await boss.complete(queue, id, null, { includeQueued: true, db });
    });
  }
}

const LEASE_MS = 30_000;
const UPKEEP_EVERY_MS = 1000;

// IF NOT EXISTS alone fails when two sessions create a table at once.
const CREATE_TABLES = `
  SELECT pg_advisory_xact_lock(hashtext('${SCHEMA}'));
  ${CONTENT_TABLE}; ${UPKEEP_TABLE}; ${WORKER_TABLE}`;

export async function openBossQueue(url: string, options: QueueOptions): Promise<FleetQueue> {
  const database = connectDatabase(url, options);
  const parts = { database, boss: new Boss(database), contents: contentsIn(database) };
  try {
    await parts.boss.start();
    await database.query(CREATE_TABLES);
    await moveOlderJobs(parts);
    return await queueOn(parts);
  } catch (error) {
    await close(parts);
    throw error;
  }
}

async function close({ boss, database }: QueueParts): Promise<void> {
  await Promise.all([database.close(), boss.stop({ graceful: false })]);
}

async function queueOn(parts: QueueParts): Promise<FleetQueue> {
  const { boss, database, contents } = parts;
  const arrivals = createArrivals(database);
  const upkeep = createUpkeep(parts);

  /** Repeats, since pg-boss fails a job by deleting and inserting its row, and a call in between misses it. */
  async function actWhile(
    id: string,
    holds: (job: JobWithMetadata) => boolean,
    act: (entry: ContentEntry) => unknown,
  ) {
    const [entry] = await contents.entries([rowId(id)]);
    if (!entry) return;
    for (let job = await boss.jobOf(entry); job && holds(job); job = await boss.jobOf(entry))
      await act(entry);
  }

  return {
    address: database.address,
    ...(await openPresence(database)),
    claim: createTaking({ ...parts, arrivals, upkeep }),
    backlog: () => readBacklog(parts),

    async send(route, id, payload, { leaseMs = LEASE_MS, retries = RETRIES } = {}) {
      const entry = { rowId: rowId(id), id, queue: queueName(route), leaseMs };
      const json = toJson(payload);

      await boss.ensureQueue(entry.queue);
      const queue = await contents.add(entry, json);
      await boss.send(queue, {}, { id: entry.rowId, retryLimit: retries });
      await arrivals.tell(queue);
    },

    async outcomes(ids) {
      await upkeep(UPKEEP_EVERY_MS);
      return readOutcomes(parts, ids);
    },

    cancel: (id) =>
      actWhile(
        id,
        (job) => isWaiting(job) || job.state === "active",
        (entry) => boss.cancel(entry.queue, entry.rowId),
      ),

    async forget(id) {
      await actWhile(
        id,
        () => true,
        (entry) => boss.deleteJob(entry.queue, entry.rowId),
      );
      await contents.remove(rowId(id));
    },

    async close() {
      await Promise.all([arrivals.close(), close(parts)]);
    },
  };
}

async function readOutcomes(
  { boss, contents }: QueueParts,
  ids: string[],
): Promise<Map<string, QueueOutcome>> {
  const entries = await contents.entries(ids.map(rowId));
  const jobs = new Map((await boss.jobsIn(entries.map(({ queue }) => queue))).map((job) => [job.id, job]));

  const outcomes = new Map<string, QueueOutcome>();
  for (const entry of entries) {
    const job = jobs.get(entry.rowId);
    const outcome = job && (await outcomeOf(job, contents));
    if (outcome) outcomes.set(entry.id, outcome);
  }
  return outcomes;
}

async function outcomeOf(job: JobWithMetadata, contents: Contents): Promise<QueueOutcome | undefined> {
  const { state } = job;
  const deliveries = job.retryCount + (job.startedOn ? 1 : 0);

  switch (state) {
    case "created":
    case "retry":
      return { state: "queued", deliveries };
    case "completed": {
      const result = await contents.result(job.id);
      return result === undefined ? undefined : { state, deliveries, output: JSON.parse(result) };
    }
    case "failed": {
      // Only a worker's own `fail` leaves a reason.
      const json = (job.output as { json?: string } | null)?.json;
      return { state, deliveries, reason: json ? String(JSON.parse(json)) : "Its worker stopped answering." };
    }
    default:
      return { state, deliveries };
  }
}

/** Counts the jobs themselves, since pg-boss's own counts are those of its last monitoring pass. */
async function readBacklog({ boss, contents }: QueueParts): Promise<Backlog[]> {
  const backlog = (await contents.queues()).map(async (name) => {
    const jobs = await boss.jobsIn([name]);
    const active = jobs.filter(({ state }) => state === "active").length;
    return { ...routeOf(name), queued: jobs.filter(isWaiting).length, active };
  });
  return (await Promise.all(backlog)).filter(({ queued, active }) => queued + active > 0);
}
