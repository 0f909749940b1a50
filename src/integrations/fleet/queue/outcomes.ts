import type { JobWithMetadata } from "pg-boss";
import { isWaiting, type QueueParts } from "./boss.ts";
import type { Contents } from "./contents.ts";
import { routeOf, rowId } from "./encoding.ts";
import type { Backlog, Outcome } from "./queue.ts";

export async function readOutcomes(
  { boss, contents }: QueueParts,
  ids: string[],
): Promise<Map<string, Outcome>> {
  const entries = await contents.entries(ids.map(rowId));
  const jobs = new Map((await boss.jobsIn(entries.map(({ queue }) => queue))).map((job) => [job.id, job]));

  const outcomes = new Map<string, Outcome>();
  for (const entry of entries) {
    const job = jobs.get(entry.rowId);
    const outcome = job && (await outcomeOf(job, contents));
    if (outcome) outcomes.set(entry.id, outcome);
  }
  return outcomes;
}

async function outcomeOf(job: JobWithMetadata, contents: Contents): Promise<Outcome | undefined> {
  const { state } = job;
  const deliveries = job.retryCount + (job.startedOn ? 1 : 0);

  switch (state) {
    case "created":
    case "retry":
      return { state: "queued", deliveries };
    case "completed": {
      const result = await contents.result(job.id);
      return result === undefined ? undefined : { state, deliveries, output: JSON.parse(result) };
    }
    case "failed": {
      // Only a worker's own `fail` leaves a reason.
      const json = (job.output as { json?: string } | null)?.json;
      return { state, deliveries, reason: json ? String(JSON.parse(json)) : "Its worker stopped answering." };
    }
    default:
      return { state, deliveries };
  }
}

/** Counts the jobs themselves, since pg-boss's own counts are those of its last monitoring pass. */
export async function readBacklog({ boss, contents }: QueueParts): Promise<Backlog[]> {
  const backlog = (await contents.queues()).map(async (name) => {
    const jobs = await boss.jobsIn([name]);
    const active = jobs.filter(({ state }) => state === "active").length;
    return { ...routeOf(name), queued: jobs.filter(isWaiting).length, active };
  });
  return (await Promise.all(backlog)).filter(({ queued, active }) => queued + active > 0);
}
