import type { JobWithMetadata } from "pg-boss";
import { Boss, isWaiting, type QueueParts, queueName, RETRIES, routeOf, rowId, toJson } from "./boss.ts";
import { createArrivals, createTaking } from "./claims.ts";
import { CONTENT_TABLE, type ContentEntry, type Contents, contentsIn } from "./contents.ts";
import { connectDatabase, SCHEMA } from "./database.ts";
import { moveOlderJobs } from "./older-queue.ts";
import { openPresence, WORKER_TABLE } from "./presence.ts";
import type { Backlog, FleetQueue, QueueOptions, QueueOutcome } from "./queue.ts";
import { createUpkeep, UPKEEP_TABLE } from "./upkeep.ts";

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
