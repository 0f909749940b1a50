import pLimit from "p-limit";
import { type JobWithMetadata, PgBoss } from "pg-boss";
import type { Contents, Entry } from "./contents.ts";
import { type Database, SCHEMA } from "./database.ts";

/** How long a job waits for a worker or runs, and a result waits for its runner. pg-boss allows no longer run. */
export const KEPT_SECONDS = 14 * 24 * 3600;
export const RETRIES = 3;

/** The most that pg-boss lists at once. */
const LONGEST_LIST = 100_000;

export type QueueParts = { boss: Boss; database: Database; contents: Contents };

/** pg-boss on our connections, with no scheduling, monitoring or tracing of its own. */
export class Boss extends PgBoss {
  private readonly known = new Set<string>();
  // Calls of `createQueue` wait for each other's lock, each on one of our few connections.
  private readonly oneAtATime = pLimit(1);

  constructor(database: Database) {
    super({
      db: { executeSql: database.query },
      schema: SCHEMA,
      schedule: false,
      supervise: false,
      registerInstance: false,
      reindex: false,
      monitorVacuum: false,
      openTelemetry: { enabled: false },
    });
    // It tries its background work again by itself, and our own calls report an outage.
    this.on("error", () => {});
  }

  ensureQueue(name: string): Promise<void> {
    return this.oneAtATime(async () => {
      if (this.known.has(name)) return;
      await this.createQueue(name, {
        retryLimit: RETRIES,
        expireInSeconds: KEPT_SECONDS,
        retentionSeconds: KEPT_SECONDS,
        deleteAfterSeconds: KEPT_SECONDS,
      });
      this.known.add(name);
    });
  }

  async jobsIn(queues: string[]): Promise<JobWithMetadata[]> {
    const lists = [...new Set(queues)].map((name) => this.findJobs<object>(name, { limit: LONGEST_LIST }));
    return (await Promise.all(lists)).flat();
  }

  async jobOf({ queue, rowId }: Entry): Promise<JobWithMetadata | undefined> {
    return (await this.findJobs<object>(queue, { id: rowId }))[0];
  }
}

export function isWaiting({ state }: JobWithMetadata): boolean {
  return state === "created" || state === "retry";
}
