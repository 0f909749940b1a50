import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

const BOARD = "/api/tasks/board";
const task = (title) =>
  `{ title: ${title}, status: todo, coordinator: main@shop, done_when: [{ text: Works }] }\n`;
const SHOP = {
  "desk.yaml": "desk: ours\n",
  "work/shop/project.yaml": "project: shop\n",
  "work/shop/tasks/cart.yaml": task("Mend the cart"),
};

function fill(world, desk, files) {
  world.write(Object.fromEntries(Object.entries(files).map(([file, text]) => [join(desk, file), text])));
}

async function started(world, ...args) {
  const server = world.start(["dashboard", ...args]);
  await world.waitFor(() => server.stdout.endsWith("\n") || server.child.exitCode !== null);
  const url = new URL(server.stdout);
  const token = url.hash.slice("#token=".length);
  const bearer = { authorization: `Bearer ${token}` };

  // Not fetch, which would tidy the path and choose the Host itself.
  async function open(path, headers = bearer, method = "GET") {
    const sent = request({ host: url.hostname, port: url.port, path, headers, method, agent: false });
    return (await once(sent.end(), "response"))[0];
  }

  async function get(...asked) {
    const response = await open(...asked);
    const body = await buffer(response);
    return { status: response.statusCode, headers: response.headers, body, text: String(body) };
  }

  /** Holds the event stream as a page does, and keeps the answer that it got after the latest event. */
  async function follow(path) {
    const page = { text: "" };
    const stream = await open(`/api/events?token=${token}`, {});
    const reading = async () => {
      for await (const _event of stream) page.text = (await get(path)).text;
    };
    // It ends when the server does.
    reading().catch(() => {});
    await world.waitFor(() => page.text, "the first event");
    return page;
  }

  async function stop() {
    server.kill("SIGINT");
    return server.finished;
  }
  return { url, token, bearer, get, follow, stop };
}

test("only a read with the token, from the dashboard's own address, gets anything of the Desk", async () => {
  const world = scratch();
  fill(world, world.desk, SHOP);
  const { url, token, bearer, get } = await started(world);
  const status = async (...asked) => (await get(...asked)).status;

  expect(url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
  const allowed = await get(BOARD, { ...bearer, origin: url.origin });
  expect(allowed.text).toContain("Mend the cart");
  expect(allowed.headers["cache-control"]).toBe("no-store");
  expect(allowed.headers["set-cookie"]).toBeUndefined();
  expect(await status(BOARD, { ...bearer, host: "localhost:9000" })).toBe(200);

  for (const path of [
    BOARD,
    "/api/events",
    "/api/events?token=",
    `${BOARD}?token=${token}`,
    "/%61pi/tasks/board",
  ]) {
    expect(await status(path, {}), path).toBe(401);
  }
  expect(await status(BOARD, { authorization: `Bearer ${token.slice(1)}` })).toBe(401);
  expect(await status(BOARD, { cookie: `token=${token}` })).toBe(401);

  for (const path of ["/", BOARD]) {
    expect(await status(path, { ...bearer, host: `127.0.0.1.shop.invalid:${url.port}` })).toBe(403);
    expect(await status(path, { ...bearer, origin: "http://127.0.0.1:1" })).toBe(403);
    expect(await status(path, { ...bearer, origin: "null" })).toBe(403);
    for (const method of ["POST", "PUT", "DELETE", "OPTIONS"])
      expect(await status(path, bearer, method)).toBe(405);
  }
});

test("it serves the built assets, compressed and under a strict policy, and no other file", async () => {
  const world = scratch();
  fill(world, world.desk, SHOP);
  const { get, token } = await started(world);

  const page = await get("/workflows/team/release", {});
  expect(page.headers["content-security-policy"]).toMatch(/^default-src 'none'; .*script-src 'self';/);
  expect(page.headers["content-security-policy"]).not.toMatch(/unsafe|\*|http/);
  expect(page.headers["referrer-policy"]).toBe("no-referrer");
  expect(page.text).not.toContain(token);

  const [, script] = /<script[^>]* src="([^"]+)"/.exec(page.text);
  const packed = await get(script, { "accept-encoding": "gzip, br" });
  expect(packed.headers).toMatchObject({
    "content-encoding": "gzip",
    "content-type": expect.stringContaining("javascript"),
  });
  expect(String(gunzipSync(packed.body))).toBe((await get(script)).text);

  expect((await get("/desk.yaml")).text).toBe(page.text);
  expect((await get("/assets/../../deskmoot.js")).text).toBe(page.text);
  for (const path of ["/assets/..%2fdeskmoot.js", "/api/constructor", "/api/tasks/toString", "/api/a/b/c"]) {
    expect((await get(path)).status, path).toBe(404);
  }

  const refusal = async (path) => {
    const { status, text } = await get(path);
    return [status, JSON.parse(text).error.code];
  };
  expect(await refusal(`${BOARD}?page=x`)).toEqual([400, "usage"]);
  expect(await refusal("/api/tasks/detail?project=shop&id=gone")).toEqual([404, "not-found"]);
  expect(await refusal("/api/tasks/detail?project=shop&id=../../../desk")).toEqual([400, "bad-name"]);
});

test("the port and the token for looking outlast a restart, unless the port is taken or a new token is asked for", async () => {
  const world = scratch();
  fill(world, world.desk, SHOP);
  const first = await started(world);
  await first.follow(BOARD);
  const looking = { authorization: `Bearer ${JSON.parse((await first.get("/api/access")).text).token}` };
  expect(await first.stop()).toMatchObject({ status: 130, stdout: `${first.url}\n` });

  const kept = join(world.desk, "../dashboards");
  expect(readdirSync(kept).map((file) => statSync(join(kept, file)).mode & 0o777)).toEqual([0o600]);

  fill(world, world.desk, { "work/shop/tasks/till.yaml": task("Added meanwhile") });
  const second = await started(world);
  expect(second.url.port).toBe(first.url.port);
  expect((await second.get(BOARD, looking)).status).toBe(200);
  expect((await second.get(BOARD, first.bearer)).status, "the token that could act").toBe(401);
  expect((await second.follow(BOARD)).text).toContain("Added meanwhile");
  await second.stop();

  const renewed = await started(world, "--new-token");
  expect(renewed.url.port).toBe(first.url.port);
  expect((await renewed.get(BOARD, looking)).status).toBe(401);

  const refused = await world.cli(["dashboard", "--port", first.url.port, "--json"]);
  expect(refused).toMatchObject({ status: 1, json: { error: { code: "port-unavailable" } } });

  const moved = await started(world);
  expect(moved.url.port).not.toBe(renewed.url.port);
  expect(moved.token).not.toBe(renewed.token);
});

test("a page follows a Desk from before it is made until after it is replaced", async () => {
  const world = scratch();
  const { follow } = await started(world);
  const page = await follow(BOARD);
  const shows = (text) => world.waitFor(() => page.text.includes(text), text);
  expect(world.exists(world.desk)).toBe(false);

  fill(world, world.desk, SHOP);
  await shows("Mend the cart");
  await world.cli("task block shop cart --by main@shop --reason 'No password'");
  await shows("No password");

  fill(world, world.desk, { "work/shop/tasks/cart.yaml": "title: [\n" });
  await shows('"faults":[{"file":"work/shop/tasks/cart.yaml"');

  fill(world, join(world.root, "other"), { ...SHOP, "work/shop/tasks/cart.yaml": task("From a backup") });
  rmSync(world.desk, { recursive: true });
  renameSync(join(world.root, "other"), world.desk);
  await shows("From a backup");
});

test("a running job's output and its runner's death are changes too", async () => {
  const world = scratch();
  world.repository();
  const gate = join(world.root, "gate");
  world.agents({ slow: `echo first; until [ -d ${gate} ]; do sleep 0.05; done; echo second; sleep 600` });
  const runner = world.start(["agent", "ask", "slow", "Why?"]);
  const { id } = await world.waitFor(async () =>
    (await world.cli("job list --json")).json.find(({ state }) => state === "running"),
  );

  const { follow } = await started(world);
  const log = await follow(`/api/jobs/log?id=${id}`);
  await world.waitFor(() => log.text.includes("first"));
  mkdirSync(gate);
  await world.waitFor(() => log.text.includes("second"));

  const attention = await follow("/api/attention/count");
  const before = attention.text;
  runner.child.kill("SIGKILL");
  await world.waitFor(() => attention.text !== before);
});

test("an empty and a read-only Desk are served as they are, and a misnamed one is refused", async () => {
  const world = scratch();
  const [empty, frozen] = ["empty", "frozen"].map((name) => join(world.root, name));
  fill(world, empty, { "desk.yaml": SHOP["desk.yaml"] });
  fill(world, frozen, SHOP);
  chmodSync(frozen, 0o555);
  onTestFinished(() => chmodSync(frozen, 0o755));

  for (const desk of [empty, frozen]) {
    const before = readdirSync(desk, { recursive: true });
    const { get } = await started(world, "--root", desk);
    for (const query of ["attention/count", "tasks/board", "jobs/list", "workflows/list"]) {
      expect((await get(`/api/${query}`)).status, query).toBe(200);
    }
    expect(readdirSync(desk, { recursive: true })).toEqual(before);
  }

  const misnamed = await world.cli("dashboard --root nowhere --json");
  expect(misnamed).toMatchObject({ status: 1, json: { error: { code: "no-desk" } } });
});
