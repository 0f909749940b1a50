import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { unlessSystemError } from "../../../src/base/refusal.ts";
import { listSeats } from "../../../src/desk/seats/seat.ts";
import { listRuns, readRun, runLockFile } from "../../../src/engine/records/run.ts";
import { isLocked } from "../../../src/store/lock.ts";
import { Store } from "../../../src/store/store.ts";
import { FIX, scriptedShop } from "../../features/run/scripted-shop.ts";
import { canConfine } from "../../process/sandbox/modes.ts";
import { serve } from "./support/serve.ts";

const tokenOf = (url) => new URL(url).hash.slice("#token=".length);
const refusal = (code) => ({ error: { code } });

async function dashboard(world, port = 0, ...flags) {
  const server = await serve(world, world.desk, port, flags);
  const { url } = server;
  const token = tokenOf(url);

  // Not fetch, which would choose the Host itself. A header that is null is left out.
  async function ask(method, path, body, changed = {}) {
    const all = { authorization: `Bearer ${token}`, origin: url.origin, ...changed };
    const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null));
    const sent = request({ host: url.hostname, port: url.port, path, method, headers, agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    return { status: response.statusCode, ...(await json(response)) };
  }

  return {
    server,
    port: url.port,
    token,
    ask,
    act: (command, input, more = {}, headers = {}) =>
      ask("POST", "/api/actions", { id: randomUUID(), command, input, ...more }, headers),
    link: () => world.waitFor(() => /http:\S+(?=\n)/.exec(server.stderr)?.[0]),
    async kill() {
      process.kill(-server.child.pid, "SIGKILL");
      await server.finished;
    },
  };
}

function gate(world, name) {
  const path = join(world.root, name);
  return {
    script: `touch '${path}.reached'; until [ -f '${path}.open' ]; do sleep 0.05; done`,
    reached: () => world.waitFor(() => world.exists(`${name}.reached`)),
    open: () => world.write({ [`${name}.open`]: "" }),
  };
}

/** The run, once it has stopped and its runner has gone. */
async function ended(world, root) {
  const run = () => readRun(new Store(world.desk), root);
  await world.waitFor(() => run().end, `the end of ${root}`);
  await world.waitFor(() => !isLocked(runLockFile(new Store(world.desk), root)));
  return run();
}

test("only the new token, in a header and from the dashboard's own page, can act, and only within the list", async () => {
  const shop = scriptedShop();
  const first = await dashboard(shop);
  await first.kill();

  // As the first release left it.
  const folder = join(shop.desk, "../dashboards");
  const old = "o".repeat(32);
  const [file] = readdirSync(folder);
  shop.write({ [join(folder, file)]: JSON.stringify({ port: Number(first.port), token: old }) });

  const page = await dashboard(shop, first.port);
  const as = (token) => ({ authorization: `Bearer ${token}` });
  const cancel = (on, headers) => on.act("job cancel", { id: "run-00000000" }, {}, headers);
  expect(page.token).not.toBe(old);
  expect(tokenOf(await page.link())).toBe(old);
  expect(page.server.stdout).toBe(`${page.server.url}\n`);

  const access = await page.ask("GET", "/api/access", undefined, as(old));
  expect(access).toEqual({
    status: 200,
    token: old,
    isActToken: false,
    uploads: { files: 10, megabytes: 20 },
  });
  expect(await cancel(page, as(old))).toMatchObject({ status: 403, ...refusal("read-only") });
  expect(await cancel(page)).toMatchObject(refusal("not-found"));

  const inUrl = await page.ask("POST", `/api/actions?token=${page.token}`, {}, { authorization: null });
  expect(inUrl.status).toBe(401);
  for (const origin of [null, "null", "http://127.0.0.1:1"]) {
    expect(await cancel(page, { origin })).toMatchObject(refusal("wrong-origin"));
  }
  const renamed = { host: "shop.invalid", origin: "http://shop.invalid" };
  expect(await cancel(page, renamed)).toMatchObject(refusal("wrong-host"));

  for (const field of ["check", "setup", "copy", "allow", "autonomy", "queue", "attach", "merge", "base"]) {
    expect(await page.act("run", { goal: "Go", [field]: "x" }), field).toMatchObject(refusal("not-allowed"));
  }
  expect(await page.act("project configure", {})).toMatchObject(refusal("usage"));
  expect(await page.act("task land", { task: "shop/cart" })).toMatchObject(refusal("usage"));
  expect(await page.act("run", { goal: "Go", repo: shop.repo.path })).toMatchObject(refusal("not-found"));
  expect((await page.act("run", { goal: "Go", candidates: 99 })).error.message).toMatch(
    /^candidates must be/,
  );

  const files = Array(11).fill({ name: "a.txt", data: "YQ==" });
  expect(await page.act("run", { goal: "Go" }, { files })).toMatchObject(refusal("too-large"));
  const announced = await cancel(page, { "content-length": String(2 ** 30) });
  expect(announced).toMatchObject({ status: 413, ...refusal("too-large") });
  expect(listRuns(new Store(shop.desk)).rows).toEqual([]);
  await page.kill();

  const looking = await dashboard(shop, page.port, "--read-only");
  expect(looking.token).toBe(old);
  expect(await cancel(looking)).toMatchObject(refusal("read-only"));
  expect(await looking.ask("GET", "/api/access")).toEqual({ status: 200, token: old, isActToken: false });
  expect(await cancel(looking, as(page.token))).toMatchObject(refusal("no-token"));
  await looking.kill();

  const renewed = await dashboard(shop, page.port, "--new-token");
  for (const token of [old, page.token]) expect((await cancel(renewed, as(token))).status).toBe(401);
});

test("work from the page outlives the server, is done once, and lands only the commit that was seen", async () => {
  const shop = scriptedShop();
  const landing = gate(shop, "landing");
  const check = `if [ -f moved.txt ]; then ${landing.script}; fi`;
  shop.repo.write({ "deskmoot.yaml": JSON.stringify({ check: [check] }) });
  shop.repo.git("add", ".");
  shop.repo.git("commit", "-m", "Name the check");
  shop.next("coder", "echo '## Plan\n1. Raise it.'", "echo '## Plan\n1. Lower it.'", FIX);

  let page = await dashboard(shop);
  const files = ["../../note.txt", "note.txt"].map((name) => ({ name, data: btoa(`From ${name}`) }));
  const start = () => page.act("run", { goal: "Fix the limit", plan: true }, { id: "start", files });
  const [started, twin] = await Promise.all([start(), start()]);
  expect(started).toMatchObject({ status: 200, output: { outcome: "running" } });
  expect(twin).toEqual(started);
  await page.kill();

  const { root, project, task: id } = started.output;
  const task = `${project}/${id}`;
  const planned = await ended(shop, root);
  page = await dashboard(shop, page.port);
  expect(await start()).toEqual(started);
  expect(listRuns(new Store(shop.desk)).rows).toHaveLength(1);
  expect(shop.task(started.output).attachments.map(({ name }) => name)).toEqual(["note.txt", "2-note.txt"]);

  const resume = ({ ended_at }, input) =>
    page.act("resume", { run: root, ...input }, { saw: { question: ended_at } });
  await resume(planned, { verb: "answer", instructions: "Go lower" });
  const revised = await ended(shop, root);
  expect(await resume(planned, { verb: "continue" })).toMatchObject(refusal("changed"));
  await resume(revised, { verb: "continue" });
  expect((await ended(shop, root)).end.outcome).toBe("ready");

  const [{ branch, worktree }] = listSeats(new Store(shop.desk)).rows.filter(({ role }) => role === "driver");
  const seen = shop.repo.git("rev-parse", branch).trim();
  shop.next("coder", "echo more >> limit.txt");
  const again = await page.act("run", { task, goal: "More" }, { saw: { run: root } });
  await ended(shop, again.output.root);
  const land = (commit, more) => page.act("task land", { task, ...more }, { saw: { commit } });
  expect(await land(seen, { accept: "Fine by me" })).toMatchObject(refusal("changed"));
  expect(await page.act("task discard", { task }, { saw: { run: root } })).toMatchObject(refusal("changed"));

  // A commit that comes while the landing is under way does not go with it.
  const commit = shop.repo.git("rev-parse", branch).trim();
  shop.repo.write({ "moved.txt": "" });
  shop.repo.git("add", ".");
  shop.repo.git("commit", "-m", "Move on");
  const overtaken = await land(commit);
  await landing.reached();
  shop.checkout(worktree).git("commit", "--allow-empty", "-m", "Late");
  landing.open();
  expect((await ended(shop, overtaken.output.root)).end.outcome).toBe("failed");
  expect(shop.repo.read("limit.txt")).toBe("fine\n");

  shop.checkout(worktree).git("reset", "--hard", commit);
  const landed = await land(commit);
  await page.kill();
  expect((await ended(shop, landed.output.root)).end.outcome).toBe("merged");
  expect(shop.repo.read("limit.txt")).toBe("fixed\nmore\n");

  page = await dashboard(shop, page.port);
  const revert = (commit) => page.act("task revert", { task, reason: "Too low" }, { saw: { commit } });
  expect(await revert(seen)).toMatchObject(refusal("changed"));
  const reverting = await revert(shop.task(started.output).landed.commit);
  expect(reverting.output.outcome).toBe("running");
  await ended(shop, reverting.output.root);
  expect(shop.repo.read("limit.txt")).toBe("fine\n");

  expect((await page.act("task discard", { task })).output.discarded).toBeDefined();
});

test.skipIf(!canConfine)(
  "a job finds the token in no file, variable or argument, and gets no dashboard",
  async () => {
    const shop = scriptedShop();
    shop.confine();
    const page = await dashboard(shop);
    const turn = gate(shop, "turn");
    const look = [
      'cat "$HOME"/.local/share/deskmoot/dashboards/*.json',
      "env",
      `'${process.execPath}' '${shop.program()}' dashboard --port 0`,
    ];
    shop.next("coder", `{ ${look.join("; ")}; } > '${shop.root}/found' 2>&1; ${turn.script}`);
    shop.repo.write({ "deskmoot.yaml": "check: [sh check.sh]\n" });
    shop.repo.git("add", ".");
    shop.repo.git("commit", "-m", "Name the check");

    const { output } = await page.act("run", { goal: "Fix the limit" });
    await turn.reached();
    const found = shop.read("found");
    expect(found).toMatch(/No such file|not permitted/);
    expect(found).toContain("cannot run deskmoot dashboard");
    expect(found).not.toMatch(/token=|DESKMOOT_PAGE_ACTION/);
    expect(found).not.toContain(page.token);

    if (process.platform === "linux") {
      const read = (file) => unlessSystemError(() => shop.read(file)) ?? "";
      const given = shop
        .processes()
        .map((pid) => read(`/proc/${pid}/cmdline`) + read(`/proc/${pid}/environ`));
      expect(given.join()).toContain(`DESKMOOT_DETACHED=${output.root}`);
      expect(given.join()).not.toContain(page.token);
    }

    const task = `${output.project}/${output.task}`;
    expect((await page.act("run", { task, goal: "Log it too" })).output.steered).toBeTruthy();
    expect((await page.act("job cancel", { id: output.root })).output.state).toBe("cancelled");
  },
);
