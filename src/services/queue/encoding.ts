// How routes, ids and values are spelled in pg-boss's tables.
import { digest } from "../../store/names.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Route } from "./queue.ts";

const LARGEST_MB = 64;

export function queueName({ project, agent }: Route): string {
  return ["jobs", project, agent].map(encodeURIComponent).join("/");
}

export function routeOf(name: string): Route {
  const [, project = "", agent = ""] = name.split("/").map(decodeURIComponent);
  return { project, agent };
}

/** pg-boss's ids are UUIDs. */
export function rowId(id: string): string {
  return digest(id, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** JSON as text: `jsonb` refuses a NUL or half a surrogate pair, and an agent's output may hold either. */
export type Packed = { json: string };

export function pack(value: unknown): Packed {
  const json = JSON.stringify(value ?? null);
  if (Buffer.byteLength(json) > LARGEST_MB * 1024 * 1024) {
    throw new Refusal("queue-too-large", `A job or its result is over the queue's ${LARGEST_MB} MB.`, {
      hint: "Commit large inputs and outputs as files, which travel through Git.",
    });
  }
  return { json };
}

export function unpack({ json }: Packed): unknown {
  return JSON.parse(json);
}
