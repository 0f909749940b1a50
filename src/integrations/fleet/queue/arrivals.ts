import { EventEmitter } from "node:events";
import type pg from "pg";
import { type Database, SCHEMA } from "./database.ts";

/** Tells idle workers of a new job at once. It is only a fast path: they also ask at intervals. */
export function createArrivals(database: Database) {
  const heard = new EventEmitter().setMaxListeners(0);
  let listener: pg.Client | undefined;

  async function listen(): Promise<void> {
    const client = database.client();
    listener = client;

    function drop(): void {
      if (listener === client) listener = undefined;
      void client.end();
    }

    client.on("error", drop);
    client.on("notification", ({ payload }) => heard.emit(payload ?? ""));
    await client
      .connect()
      .then(() => client.query(`LISTEN ${SCHEMA}`))
      .catch(drop);
  }

  return {
    tell: (name: string) => database.query("SELECT pg_notify($1, $2)", [SCHEMA, name]),

    /** Calls `wake` for each job sent to one of these queues, and gives the way to stop. */
    async watch(names: string[], wake: () => void): Promise<() => void> {
      if (!listener) await listen();
      for (const name of names) heard.on(name, wake);
      return () => {
        for (const name of names) heard.off(name, wake);
      };
    },

    close: async () => listener?.end(),
  };
}
