// pg-boss 10 has no heartbeat, and lets anyone complete an active job. Both gaps close on its own columns:
// it expires a job at `started_on + expire_in`, and raises `retry_count` with each new delivery.
import type PgBoss from "pg-boss";
import { type Database, SCHEMA } from "./database.ts";
import { type Packed, pack, routeOf, unpack } from "./encoding.ts";
import type { Claim } from "./queue.ts";

export type Envelope = Packed & { id: string };

const BY_NAME = "WHERE name = $1";
const THIS_DELIVERY = "name = $1 AND id = $2 AND retry_count = $3";

export function claimOf(job: PgBoss.JobWithMetadata<Envelope>, boss: PgBoss, database: Database): Claim {
  const delivery = [job.name, job.id, job.retryCount];

  async function updateHeld(change: string, ...values: unknown[]): Promise<boolean> {
    const sql = `UPDATE ${SCHEMA}.job SET ${change} WHERE ${THIS_DELIVERY} AND state = 'active'`;
    return (await database.query(sql, [...delivery, ...values])).rowCount === 1;
  }

  /** Narrows pg-boss's statement to this delivery. A row lock would do too, but a frozen worker keeps it. */
  async function settle(verb: "complete" | "fail", output: object): Promise<boolean> {
    let settled = false;

    async function executeSql(sql: string, values: unknown[]) {
      if (!sql.includes(BY_NAME)) throw new Error(`pg-boss's ${verb} cannot be held to one delivery.`);
      const fence = `${BY_NAME} AND state = 'active' AND retry_count = $${values.length + 1}`;
      const fenced = sql.replace(BY_NAME, () => fence);

      const result = await database.query(fenced, [...values, job.retryCount]);
      settled = Number(result.rows[0]?.count) === 1;
      return result;
    }

    await boss[verb](job.name, job.id, output, { db: { executeSql } });
    return settled;
  }

  /** The server may have saved the result and gone down before it could say so. */
  async function completedBefore(): Promise<boolean> {
    const sql = `SELECT FROM ${SCHEMA}.job WHERE ${THIS_DELIVERY} AND state = 'completed'`;
    return (await database.query(sql, delivery)).rowCount === 1;
  }

  const fail = (reason: string) => settle("fail", pack(reason));

  return {
    id: job.data.id,
    route: routeOf(job.name),
    payload: unpack(job.data),
    delivery: job.retryCount + 1,
    leaseMs: Number(job.expireInSeconds) * 1000,
    renew: (leaseMs) =>
      updateHeld("started_on = now(), expire_in = coalesce($4::float * interval '1 ms', expire_in)", leaseMs),
    complete: async (output) => (await settle("complete", pack(output))) || completedBefore(),
    fail,
    release: async () => (await updateHeld("retry_limit = retry_limit + 1")) && fail("It was handed back."),
  };
}
