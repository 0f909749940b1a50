import pg from "pg";
import OlderBoss from "pg-boss-10";
import { expect, onTestFinished, test } from "vitest";
import { rowId } from "../../../src/integrations/fleet/queue/boss.ts";
import { openQueue } from "../../../src/integrations/fleet/queue/open.ts";
import { privatePostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";

/** A client that writes jobs as Deskmoot 0.1.0 did, with the pg-boss that it had. */
async function olderClient(url) {
  const client = new pg.Client({ connectionString: url, application_name: "deskmoot" });
  await client.connect();
  const db = { executeSql: (sql, values) => client.query(sql, values) };
  const boss = await new OlderBoss({ db, schema: "deskmoot", schedule: false, supervise: false }).start();

  async function send({ project, agent }, id, payload) {
    const name = ["jobs", project, agent].map(encodeURIComponent).join("/");
    await boss.createQueue(name);
    const options = { id: rowId(id), expireInSeconds: 30, retryLimit: 3 };
    await boss.send(name, { id, json: JSON.stringify(payload) }, options);
    return name;
  }
  return { boss, send, end: () => client.end() };
}

test("the jobs and results in a queue of 0.1.0 are taken over once, and only when it has stopped", async () => {
  const world = scratch();
  const { url } = await privatePostgres(world);
  const route = { project: "my shop/é", agent: "" };
  const older = await olderClient(url);

  const name = await older.send(route, "done", {});
  await older.boss.fetch(name);
  await older.boss.complete(name, rowId("done"), { json: JSON.stringify("paid for \0") });
  await older.send(route, "running", { text: "nul \0" });
  await older.boss.fetch(name);
  await older.send(route, "cancelled", {});
  await older.boss.cancel(name, rowId("cancelled"));
  for (const id of ["waiting", "unwanted"]) await older.send(route, id, [id]);

  const refused = await world.cli(["worker", "list", "--queue", url]);
  expect(refused.status).toBe(1);
  expect(refused.stderr).toContain("Deskmoot 0.1.0 still works on the queue");
  expect(await older.boss.getQueueSize(name)).toBe(2);
  await older.end();

  async function connect() {
    const queue = await openQueue(url);
    onTestFinished(() => queue.close());
    return queue;
  }
  const [runner, worker] = await Promise.all([connect(), connect()]);
  expect(Object.fromEntries(await runner.outcomes(["done", "running", "cancelled"]))).toEqual({
    done: { state: "completed", deliveries: 0, output: "paid for \0" },
    running: { state: "queued", deliveries: 0 },
  });

  await runner.forget("unwanted");
  const claims = [await worker.claim([route]), await worker.claim([route]), await worker.claim([route])];
  expect(claims).toMatchObject([
    { id: "running", route, payload: { text: "nul \0" }, leaseMs: 30_000 },
    { id: "waiting", payload: ["waiting"] },
    undefined,
  ]);
  await claims[1].complete("new");
  expect((await runner.outcomes(["waiting"])).get("waiting")).toMatchObject({ output: "new" });
  expect(await (await connect()).backlog()).toEqual([{ ...route, queued: 0, active: 1 }]);
});
