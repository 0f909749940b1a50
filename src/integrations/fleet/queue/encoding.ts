// How routes, ids and values are spelled in the database.
import { digest } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { Route } from "./queue.ts";

const LARGEST_MB = 64;

/** pg-boss allows few characters in a name, so any other becomes a dot and four hex digits. */
export function queueName({ project, agent }: Route): string {
  const escaped = (unit: string) => `.${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return ["jobs", project, agent].map((part) => part.replace(/[^\w-]/g, escaped)).join("/");
}

export function routeOf(name: string): Route {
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
