import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Db } from "pg-boss";
import { Refusal } from "../../../base/refusal.ts";
import { parseQueueUrl, type QueueOptions } from "./queue.ts";

export const SCHEMA = "deskmoot_fleet";

const PATIENCE_MS = 120_000;
/** A server that never answered is more likely a wrong address than an outage. */
const FIRST_PATIENCE_MS = 5000;
const LONGEST_PAUSE_MS = 1000;
/** The server ends the transaction of a frozen process, which would otherwise keep its job locked. */
const BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'";

/** SQLSTATEs that pass: connection, deadlock, too many clients, timeouts, shutdown or start, standby. */
const PASSING_STATE = /^(08|40|53300|55P03|57P0[123]|25006|25P03)/;
const PASSING_SYSTEM_CODE = /^E(CONN|PIPE|TIMEDOUT|HOST|NET|NOTFOUND|NOENT|AI_AGAIN|ADDRNOTAVAIL)/;
/** The driver gives its own failures of a connection no code. */
const PASSING_MESSAGE = /Connection terminated|timeout|not queryable/i;

export type Database = ReturnType<typeof connectDatabase>;

/** Runs statements and transactions, and repeats one while the server is away. */
export function connectDatabase(text: string, { patienceMs, warn }: QueueOptions) {
  const { url, address } = parseQueueUrl(text);
  const settings = {
    connectionString: url,
    // Not "deskmoot", by which a connection of 0.1.0 is known.
    fallback_application_name: "deskmoot-fleet",
    connectionTimeoutMillis: 10_000,
    query_timeout: 45_000,
    keepAlive: true,
  };

  const pool = new pg.Pool({ ...settings, max: 2, allowExitOnIdle: true });
  // The pool drops an idle connection that broke, and the next statement opens another.
  pool.on("error", () => {});
  let link: "new" | "up" | "down" = "new";

  async function patiently<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const giveUpAt = Date.now() + (patienceMs ?? (link === "new" ? FIRST_PATIENCE_MS : PATIENCE_MS));

    for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      try {
        const result = await call();
        link = "up";
        return result;
      } catch (error) {
        if (!passes(error)) throw refused(address, error);
        if (Date.now() >= giveUpAt || pool.ending) throw unreachable(address, error);

        if (link === "up" && !isContention(error)) {
          link = "down";
          warn?.(`The queue at ${address} does not answer (${causeOf(error)}). Waiting for it.`);
        }
      }
      await sleep(pauseMs, undefined, { signal });
    }
  }

  async function transact<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    // A broken connection also fails the next statement.
    client.on("error", () => {});
    try {
      await client.query(BEGIN);
      const result = await work({ executeSql: (sql, values) => client.query(sql, values) });
      await client.query("COMMIT");
      return result;
    } finally {
      // Closing the connection rolls back whatever was not committed.
      client.release(true);
    }
  }

  return {
    address,
    query: <Row extends pg.QueryResultRow>(sql: string, values?: unknown[], signal?: AbortSignal) =>
      patiently(() => pool.query<Row>(sql, values), signal),
    transaction: <T>(work: (db: Db) => Promise<T>) => patiently(() => transact(work)),
    /** A connection outside the pool, for LISTEN. */
    client: () => new pg.Client(settings),
    close: async () => (pool.ending ? undefined : pool.end()),
  };
}

function passes(error: unknown): boolean {
  const { code, message } = error as NodeJS.ErrnoException;
  if (error instanceof pg.DatabaseError) return PASSING_STATE.test(code ?? "");
  return code ? PASSING_SYSTEM_CODE.test(code) : PASSING_MESSAGE.test(message);
}

function isContention(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(40|55)/.test(error.code ?? "");
}

function causeOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return message || String(code);
}

// Neither refusal keeps the driver's error as its cause, as that can hold the client and so the password.
function refused(address: string, error: unknown): Refusal {
  return new Refusal("queue-refused", `The queue at ${address} refused: ${causeOf(error)}.`, {
    hint: "Check the URL's user, password, database and sslmode, and that the user may create a schema.",
  });
}

function unreachable(address: string, error: unknown): Refusal {
  return new Refusal("queue-unreachable", `The queue at ${address} does not answer: ${causeOf(error)}.`, {
    hint: "Check that PostgreSQL is running there, then repeat the command.",
  });
}
