import { existsSync } from "node:fs";
import type { View } from "../../base/view.ts";
import { section } from "../../base/view.ts";
import { findRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import type { QueuedLanding } from "../landing/queue/order.ts";
import type { RunUnderWay } from "./overview.ts";

export interface QueueStatus {
  repository: string;
  target: string;
  /** The next to land comes first. */
  landings: { task: string; run: string; state: "merging" | "checking" | "passed" | "red" | "conflict" }[];
}

/** The merge queues of the repositories that these runs work on, if anything waits in them. */
export async function readQueues(desk: Store, running: RunUnderWay[]): Promise<QueueStatus[] | undefined> {
  const here = running.filter(({ elsewhere }) => !elsewhere);
  const repositories = new Set(here.flatMap(({ run }) => findRun(desk, run)?.site?.repository ?? []));
  if (repositories.size === 0) return undefined;

  const { listQueues } = await import("../landing/queue/queue-file.ts");
  const queues: QueueStatus[] = [];
  for (const repository of [...repositories].filter(existsSync)) {
    for (const { target, entries } of await listQueues(repository)) {
      const landings = entries.map((entry) => ({ task: entry.task, run: entry.root, state: stateOf(entry) }));
      queues.push({ repository, target, landings });
    }
  }
  return queues.length > 0 ? queues : undefined;
}

function stateOf({ merge, verdict }: QueuedLanding): QueueStatus["landings"][number]["state"] {
  if (!merge) return "merging";
  if (!merge.commit) return "conflict";
  if (!verdict) return "checking";
  return verdict === "green" ? "passed" : "red";
}

export function queueSection({ target, landings }: QueueStatus, view: View): string {
  const rows = landings.map(({ task, state }, index) => [`${index + 1}.`, task, state]);
  return section(`Merge queue for ${target}`, view.columns(rows), view);
}
