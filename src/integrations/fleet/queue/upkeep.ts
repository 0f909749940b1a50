import { KEPT_SECONDS, type QueueParts } from "./boss.ts";
import { SCHEMA } from "./database.ts";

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
