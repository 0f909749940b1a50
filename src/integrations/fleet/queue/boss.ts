import pLimit from "p-limit";
import { type JobWithMetadata, PgBoss } from "pg-boss";
import { digest } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { ContentEntry, Contents } from "./contents.ts";
import { type Database, SCHEMA } from "./database.ts";
import type { QueueRoute } from "./queue.ts";

/** How long a job waits for a worker or runs, and a result waits for its runner. pg-boss allows no longer run. */
export const KEPT_SECONDS = 14 * 24 * 3600;
export const RETRIES = 3;

/** The most that pg-boss lists at once. */
const LONGEST_LIST = 100_000;

const LARGEST_MB = 64;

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

  async jobOf({ queue, rowId }: ContentEntry): Promise<JobWithMetadata | undefined> {
    return (await this.findJobs<object>(queue, { id: rowId }))[0];
  }
}

export function isWaiting({ state }: JobWithMetadata): boolean {
  return state === "created" || state === "retry";
}

/** pg-boss allows few characters in a name, so any other becomes a dot and four hex digits. */
export function queueName({ project, agent }: QueueRoute): string {
  const escaped = (unit: string) => `.${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return ["jobs", project, agent].map((part) => part.replace(/[^\w-]/g, escaped)).join("/");
}

export function routeOf(name: string): QueueRoute {
  const unit = (_: string, hex: string) => String.fromCharCode(Number.parseInt(hex, 16));
  const [, project = "", agent = ""] = name.split("/").map((part) => part.replace(/\.(.{4})/g, unit));
  return { project, agent };
}

/** pg-boss's ids are UUIDs. */
export function rowId(id: string): string {
  return digest(id, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** JSON as text: `jsonb` refuses a NUL or half a surrogate pair, and an agent's output may hold either. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value ?? null);
  if (Buffer.byteLength(json) > LARGEST_MB * 1024 * 1024) {
    throw new Refusal("queue-too-large", `A job or its result is over the queue's ${LARGEST_MB} MB.`, {
      hint: "Commit large inputs and outputs as files, which travel through Git.",
    });
  }
  return json;
}
