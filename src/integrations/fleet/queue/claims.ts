import type { Db, JobWithMetadata } from "pg-boss";
import type { QueueParts } from "./boss.ts";
import { routeOf, toJson } from "./encoding.ts";
import type { Claim } from "./queue.ts";

/** Gives nothing if the job was forgotten since it was fetched. */
export async function claimOf(job: JobWithMetadata, parts: QueueParts): Promise<Claim | undefined> {
  const { boss, database, contents } = parts;
  const content = await contents.withPayload(job.id);
  if (!content) return undefined;

  const { name, id, retryCount } = job;
  // Given this in place of an id, pg-boss acts only while this delivery holds the job.
  const attempt = { id, retryCount };
  const delivery = retryCount + 1;
  let savedLeaseMs = content.leaseMs;

  async function renew(leaseMs = savedLeaseMs): Promise<boolean> {
    if ((await boss.touch(name, attempt)).affected === 0) return false;
    if (leaseMs !== savedLeaseMs) await contents.setLease(id, leaseMs);
    savedLeaseMs = leaseMs;
    return true;
  }

  const complete = async (output: unknown): Promise<boolean> => {
    await contents.saveResult(id, delivery, toJson(output));
    if ((await boss.complete(name, attempt)).affected === 1) return true;

    // The server may have completed the job and gone down before it could say so.
    const now = await boss.jobOf(content);
    return now?.state === "completed" && now.retryCount === retryCount;
  };

  async function fail(reason: string, db?: Db): Promise<boolean> {
    return (await boss.fail(name, attempt, { json: toJson(reason) }, { db })).affected === 1;
  }

  /** Fails the delivery and gives the retry back. No runner or worker may see the job in between. */
  const release = () =>
    database.transaction(async (db) => {
      if (!(await fail("It was handed back.", db))) return false;

      if (retryCount >= job.retryLimit) await boss.retry(name, id, { db });
      else await boss.update(name, undefined, { id, retryLimit: job.retryLimit + 1, db });
      return true;
    });

  return {
    id: content.id,
    route: routeOf(name),
    payload: JSON.parse(content.payload),
    delivery,
    leaseMs: content.leaseMs,
    renew,
    complete,
    fail: (reason) => fail(reason),
    release,
  };
}
