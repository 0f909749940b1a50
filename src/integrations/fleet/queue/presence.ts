import { type Database, SCHEMA } from "./database.ts";
import { type FleetQueue, type FleetWorker, PRESENCE_MS, type Presence } from "./queue.ts";

const LOST_AFTER = `${3 * PRESENCE_MS} milliseconds`;
const LISTED_FOR = "1 hour";

export const WORKER_TABLE = `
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
export async function openPresence(
  database: Database,
): Promise<Pick<FleetQueue, "announce" | "leave" | "workers">> {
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
