// pg-boss reads a job whole and only by its queue's name. So its rows hold no payload and no result:
// those are in this table of ours, with the name of each job's queue and the length of its lease.
import { type Database, SCHEMA } from "./database.ts";

export const CONTENT = `${SCHEMA}.content`;

export const CONTENT_TABLE = `
  CREATE TABLE IF NOT EXISTS ${CONTENT} (
    row_id uuid PRIMARY KEY,
    id text NOT NULL,
    queue text NOT NULL,
    lease_ms float NOT NULL,
    payload text NOT NULL,
    result text,
    result_delivery int NOT NULL DEFAULT 0,
    sent_at timestamptz NOT NULL DEFAULT now()
  )`;

/** What is known of a job without its payload and result. */
export type ContentEntry = { rowId: string; id: string; queue: string; leaseMs: number };

export type Contents = ReturnType<typeof contentsIn>;

const ENTRY = `row_id AS "rowId", id, queue, lease_ms AS "leaseMs"`;

export function contentsIn({ query }: Database) {
  return {
    /** Gives the job's queue, which for a known job is the one that it was first sent to. */
    async add({ rowId, id, queue, leaseMs }: ContentEntry, payload: string): Promise<string> {
      const sql = `
        INSERT INTO ${CONTENT} (row_id, id, queue, lease_ms, payload) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (row_id) DO UPDATE SET id = excluded.id RETURNING queue`;
      return (await query<ContentEntry>(sql, [rowId, id, queue, leaseMs, payload])).rows[0]?.queue ?? queue;
    },

    async entries(rowIds: string[]): Promise<ContentEntry[]> {
      return (await query<ContentEntry>(`SELECT ${ENTRY} FROM ${CONTENT} WHERE row_id = ANY($1)`, [rowIds]))
        .rows;
    },

    async olderThan(seconds: number): Promise<ContentEntry[]> {
      const sql = `SELECT ${ENTRY} FROM ${CONTENT} WHERE sent_at < now() - make_interval(secs => $1)`;
      return (await query<ContentEntry>(sql, [seconds])).rows;
    },

    /** The queues that hold a job in any state. */
    async queues(signal?: AbortSignal): Promise<string[]> {
      const { rows } = await query<ContentEntry>(
        `SELECT DISTINCT queue FROM ${CONTENT} ORDER BY queue`,
        [],
        signal,
      );
      return rows.map(({ queue }) => queue);
    },

    async withPayload(rowId: string): Promise<(ContentEntry & { payload: string }) | undefined> {
      const sql = `SELECT ${ENTRY}, payload FROM ${CONTENT} WHERE row_id = $1`;
      return (await query<ContentEntry & { payload: string }>(sql, [rowId])).rows[0];
    },

    setLease: (rowId: string, leaseMs: number) =>
      query(`UPDATE ${CONTENT} SET lease_ms = $2 WHERE row_id = $1`, [rowId, leaseMs]),

    /** Only a later delivery replaces a result, and a completed job has no later delivery. */
    async saveResult(rowId: string, delivery: number, result: string): Promise<void> {
      const sql = `
        UPDATE ${CONTENT} SET result = $3, result_delivery = $2 WHERE row_id = $1 AND result_delivery < $2`;
      await query(sql, [rowId, delivery, result]);
    },

    async result(rowId: string): Promise<string | undefined> {
      const sql = `SELECT result FROM ${CONTENT} WHERE row_id = $1`;
      return (await query<{ result: string }>(sql, [rowId])).rows[0]?.result;
    },

    remove: (rowId: string) => query(`DELETE FROM ${CONTENT} WHERE row_id = $1`, [rowId]),
  };
}
