import type PgBoss from "pg-boss";
import { type Database, SCHEMA } from "./database.ts";

const PRUNE_EVERY_MS = 3_600_000;

/** No one could renew while the server was down, so each claim gets one whole lease after a restart. */
const EXPIRY_DUE = `
  SELECT bool_and(pg_postmaster_start_time() + expire_in < now()) AS due
  FROM ${SCHEMA}.job WHERE state = 'active' AND started_on + expire_in < now()`;

/** Runs pg-boss's expiry and pruning in the course of other calls. Its own timer knows of no restart. */
export function createUpkeep(boss: PgBoss, database: Database) {
  let checkedAt = 0;
  let prunedAt = 0;

  return async function upkeep(everyMs: number, signal?: AbortSignal): Promise<void> {
    if (Date.now() - checkedAt < everyMs) return;
    checkedAt = Date.now();

    const { rows } = await database.query<{ due: boolean | null }>(EXPIRY_DUE, [], signal);
    if (rows[0]?.due) await boss.expire();

    if (Date.now() - prunedAt < PRUNE_EVERY_MS) return;
    prunedAt = Date.now();
    await boss.archive();
    // Its typings call this `purge`, which does not exist.
    await (boss as PgBoss & { drop(): Promise<void> }).drop();
  };
}
