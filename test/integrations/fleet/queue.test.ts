import { existsSync, readFileSync } from "node:fs";
import { inspect } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openQueue } from "../../../src/integrations/fleet/queue/open.ts";
import { expectAccessible, openDashboard } from "../../apps/dashboard/support/dashboard.ts";
import { privatePostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { createWorld } from "../../support/world.ts";

const world = createWorld(() => "");
let postgres: Awaited<ReturnType<typeof privatePostgres>>;

beforeAll(async () => {
  postgres = await privatePostgres(world);
}, 120_000);

afterAll(async () => {
  await postgres?.stop();
  await world.dispose();
});

async function connect(options = {}) {
  const queue = await openQueue(postgres.url, options);
  onTestFinished(() => queue.close());
  return queue;
}

async function asAdmin(sql) {
  const admin = new pg.Client(postgres.url);
  await admin.connect();
  return admin.query(sql).finally(() => admin.end());
}

const routeFor = (agent) => ({ project: "shop", agent });
const outcomeOf = async (queue, id) => (await queue.outcomes([id])).get(id);

test("workers that start together take each job once, and only from their routes", async () => {
  const [runner, ...workers] = await Promise.all([connect(), connect(), connect(), connect()]);
  const route = { project: "a/b 'c' \\ %", agent: "é" };
  const ids = Array.from({ length: 20 }, (_, index) => `job-${index}`);
  const awkward = { text: "nul \0, half a pair \ud800", list: [1, null] };

  await Promise.all([...ids, ...ids].map((id) => runner.send(route, id, awkward)));
  expect(await runner.claim([routeFor("other")])).toBeUndefined();
  expect(await runner.backlog()).toEqual([{ ...route, queued: 20, active: 0 }]);

  const taken = [];
  async function drain(worker) {
    for (let claim = await worker.claim([route]); claim; claim = await worker.claim([route])) {
      expect(claim).toMatchObject({ route, payload: awkward, delivery: 1 });
      taken.push(claim.id);
      expect(await claim.complete(claim.payload)).toBe(true);
    }
  }
  await Promise.all(workers.map(drain));
  expect(taken.sort()).toEqual(ids.sort());

  await runner.send(route, "job-0", "again");
  expect(await outcomeOf(runner, "job-0")).toEqual({ state: "completed", deliveries: 1, output: awkward });

  await Promise.all(ids.map(runner.forget));
  expect((await runner.outcomes(ids)).size).toBe(0);
});

test("a renewed claim outlasts its lease; a silent one goes elsewhere and its result is refused", async () => {
  const queue = await connect();
  const route = routeFor("lease");
  await queue.send(route, "kept", {}, { leaseMs: 1000 });
  await queue.send(route, "silent", {}, { leaseMs: 600_000 });
  const kept = await queue.claim([route]);
  const silent = await queue.claim([route]);
  await silent.renew(1000);

  await world.waitFor(async () => {
    await kept.renew();
    return (await outcomeOf(queue, "silent")).state === "queued";
  });
  expect(await kept.complete("kept")).toBe(true);
  expect(await silent.complete("late")).toBe(false);

  const second = await queue.claim([route]);
  expect(second).toMatchObject({ id: "silent", delivery: 2, leaseMs: 1000 });
  for (const act of ["renew", "complete", "fail", "release"]) expect(await silent[act]()).toBe(false);

  expect(await second.complete("in time")).toBe(true);
  expect(await second.complete("repeated")).toBe(true);
  expect(await silent.complete("late")).toBe(false);
  expect(await outcomeOf(queue, "silent")).toEqual({ state: "completed", deliveries: 2, output: "in time" });
});

test("a failure costs a retry, a release none, and a cancel ends the claim", async () => {
  const queue = await connect();
  const route = routeFor("retry");
  const next = () => queue.claim([route], { waitMs: 60_000 });

  await queue.send(route, "flaky", {}, { retries: 1 });
  await (await next()).release();
  await (await next()).fail("No disk.");
  // On the last delivery too.
  await (await next()).release();
  await (await next()).fail("No clone.");
  expect(await outcomeOf(queue, "flaky")).toEqual({ state: "failed", deliveries: 4, reason: "No clone." });

  const waiting = next();
  await queue.send(route, "unwanted", {});
  const claim = await waiting;
  await queue.cancel("unwanted");
  expect([await claim.renew(), await claim.complete({})]).toEqual([false, false]);
  expect(await outcomeOf(queue, "unwanted")).toEqual({ state: "cancelled", deliveries: 1 });
});

test("the oldest job of any route goes first, and jobs that nobody wants go after 14 days", async () => {
  const queue = await connect();
  const routes = [routeFor("a.0041"), routeFor("b")];
  for (const [id, route] of [
    ["first", 1],
    ["second", 0],
    ["third", 1],
  ])
    await queue.send(routes[route], id, {});
  const claims = [await queue.claim(routes), await queue.claim(routes)];
  expect(claims).toMatchObject([{ id: "first" }, { id: "second", route: routes[0] }]);
  await claims[0].complete("kept");

  await asAdmin(`
    UPDATE deskmoot_fleet.content SET sent_at = now() - interval '15 days' WHERE id IN ('first', 'third');
    UPDATE deskmoot_fleet.job SET keep_until = now() WHERE name = 'jobs/shop/b';
    UPDATE deskmoot_fleet.queue SET maintain_on = NULL;
    DELETE FROM deskmoot_fleet.upkeep`);
  expect([...(await (await connect()).outcomes(["first", "third"])).keys()]).toEqual(["first"]);
  expect(await asAdmin("SELECT FROM deskmoot_fleet.content WHERE id = 'third'")).toMatchObject({
    rowCount: 0,
  });
  await Promise.all(["first", "second"].map(queue.forget));
});

test("a crash of PostgreSQL that outlasts a lease costs no claim and no call", async () => {
  const warnings = [];
  const queue = await connect({ warn: (message) => warnings.push(message) });
  const route = routeFor("restart");
  await queue.send(route, "held", {}, { leaseMs: 30_000 });
  const held = await queue.claim([route]);
  // As if the outage had lasted an hour. Nothing looks at the lease until the server is back.
  await asAdmin(
    "UPDATE deskmoot_fleet.job SET heartbeat_on = now() - interval '1 hour' WHERE state = 'active'",
  );

  await postgres.stop({ crash: true });
  const sent = queue.send(route, "sent meanwhile", {});
  const waiting = queue.claim([route], { waitMs: 60_000 });
  expect(await queue.claim([route], { waitMs: 60_000, signal: AbortSignal.timeout(100) })).toBeUndefined();
  await postgres.start();

  // A new connection looks for lost claims at once, unless another has just done so.
  await asAdmin("DELETE FROM deskmoot_fleet.upkeep");
  expect(await outcomeOf(await connect(), "held")).toEqual({ state: "active", deliveries: 1 });
  expect(await held.complete("done")).toBe(true);
  await sent;
  expect(await waiting).toMatchObject({ id: "sent meanwhile" });
  expect(warnings).toEqual([expect.stringContaining(`${queue.address} does not answer`)]);
});

test("no refusal holds the password", async () => {
  const server = `127.0.0.1:${postgres.port}`;
  const refusals = [
    ["queue-refused", `postgres://deskmoot:hunter2@${server}/postgres`],
    ["queue-refused", `postgres://deskmoot@${server}/postgres?password=hunter2`],
    ["queue-unreachable", `postgres://deskmoot:hunter2@localhost/postgres?host=${world.root}`],
    ["usage", `postgres://deskmoot:12/hunter2@${server}/postgres`],
    ["usage", `mysql://deskmoot:hunter2@${server}/postgres`],
    ["usage", "host=db password=hunter2"],
  ];

  for (const [code, url] of refusals) {
    const refusal = await openQueue(url, { patienceMs: 0 }).catch((error) => error);
    expect(refusal.code).toBe(code);
    expect(inspect(refusal, { depth: null })).not.toContain("hunter2");
  }
});

slowTest("worker list and the dashboard show who is there, who is lost and what nobody takes", async () => {
  const user = scratch();
  const queue = await connect();
  const worker = { host: "<b>box</b>", projects: ["shop"], agents: ["coder"], capacity: 2, state: "working" };
  for (const id of ["busy", "gone", "silent"]) await queue.announce({ ...worker, id, jobs: [`${id}.plan`] });
  await queue.leave("gone");
  await queue.send(routeFor("coder"), "served", {});
  await queue.send(routeFor("poet"), "unserved", {});

  await asAdmin("UPDATE deskmoot_fleet.worker SET seen_at = now() + interval '1 hour' WHERE id = 'busy'");
  await asAdmin("UPDATE deskmoot_fleet.worker SET seen_at = now() - interval '1 minute' WHERE id = 'silent'");

  expect(await user.cli("worker list")).toMatchObject({ status: 2 });
  const listed = await user.cli(["worker", "list", "--queue", postgres.url]);
  expect(listed.stdout).toMatch(/busy +working +<b>box<\/b> +1\/2 +shop +coder.*\nsilent +lost/);
  expect(listed.stderr).toContain("No worker takes the jobs for poet in shop. Waiting: 1.");
  expect(listed.stderr).not.toContain("coder");

  user.env.DESKMOOT_QUEUE = postgres.url;
  expect((await user.cli("worker list --json")).json.map(({ id }) => id)).toEqual(["busy", "silent"]);

  const { page } = await openDashboard("/", { world: user });
  await page.getByRole("link", { name: "Fleet" }).click();
  await page.getByRole("row", { name: /poet in shop.*no worker/ }).waitFor();
  await page.getByRole("row", { name: /silent <b>box<\/b> lost/ }).waitFor();
  await queue.announce({ ...worker, id: "newcomer", jobs: [] });
  await page.getByText("newcomer").waitFor();
  expect(await page.content()).not.toContain(postgres.password);
  await expectAccessible(page);
});

test("a password on the command line leaves the process's title, and no usage error repeats it", async () => {
  const user = scratch();
  for (const args of [
    [postgres.url],
    [`--queu=${postgres.url}`],
    ["--queue", postgres.url, "--queue", postgres.url],
  ]) {
    const { status, stderr } = await user.cli(["worker", "list", ...args]);
    expect(status).toBe(2);
    expect.soft(stderr).not.toContain(postgres.password);
  }
  if (!existsSync("/proc/self/cmdline")) return;

  // The lock keeps the command alive while its title is read.
  const admin = new pg.Client(postgres.url);
  await admin.connect();
  onTestFinished(() => admin.end());
  await admin.query("SELECT pg_advisory_lock(hashtext('deskmoot_fleet'))");

  const { pid } = user.start(["worker", "list", `--queue=${postgres.url}`]);
  const title = () => readFileSync(`/proc/${pid}/cmdline`, "utf8");
  await user.waitFor(() => title().startsWith("deskmoot worker list --queue=postgres://deskmoot@"));
  expect(title()).not.toContain(postgres.password);
});
