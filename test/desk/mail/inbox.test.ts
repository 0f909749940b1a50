import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { CORE_SCHEMA, load } from "js-yaml";
import { expect, test } from "vitest";
import { dequeue, enqueue, queueEntries } from "../../../src/desk/mail/queue.ts";
import { CART, LEAD, MAIN, office, TAX } from "./office.ts";

const QUEUE = ".atdd-flow/pi-inbox/driver.cart%40shop";

test("a thread in which nobody could post is refused", async () => {
  const { cli } = office();
  const start = (seats) => cli(`thread start --with ${seats} --subject Totals`);
  expect(await start([CART, TAX])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("coordinator"),
  });
  expect(await start([CART, TAX, LEAD])).toMatchObject({ status: 0 });
});

test("a request and its result travel through the commands", async () => {
  const { cli, bodies } = office();
  const say = async (line) => (await cli(line)).stdout.trim();
  const thread = await say(`thread start --with operator@desk,${MAIN} --subject 'Cart totals'`);
  const request = await say(`post ${thread} --from ${MAIN} --label 'May I' --expects-result --body Ship?`);
  expect(thread).toMatch(/^T-\d{8}T\d{6}Z-cart-totals_[0-9a-f]{8}$/);
  expect(request).toMatch(/^M-\d{8}T\d{6}Z-may-i_[0-9a-f]{8}$/);

  expect(await say("thread list")).toContain(
    `${thread}  open  Cart totals  operator@desk,${MAIN}  owed:operator@desk`,
  );
  expect(load(await say(`message read ${request}`))).toMatchObject({
    thread: { id: thread, subject: "Cart totals" },
    message: { to: "all", body: "Ship?" },
  });
  expect(await say("inbox")).toContain(`    Ship?\nExpects a result: deskmoot result ${thread} ${request}`);
  expect(await say("inbox")).toBe("No mail.");

  await say(`receipt ${thread} ${request} --from operator@desk`);
  await say(`result ${thread} ${request} --from operator@desk --body Yes`);
  expect(await bodies(MAIN, { env: { ATDD_WORKFLOW_SEAT: CART } })).toHaveLength(2);
  expect(await bodies(MAIN)).toEqual([`Received ${request}.`, "Yes"]);

  await say(`thread add ${thread} cart@shop`);
  const { participants, messages } = load(await say(`thread open ${thread}`));
  expect(participants).toEqual(["operator@desk", MAIN, CART]);
  expect(messages.map(({ kind }) => kind)).toEqual(["message", "receipt", "result"]);
  expect(await say("bind cart@shop --wake native")).toBe(`${CART}  bound  tmux  wake:native`);
});

test("the operator's authorization is stored with the message", async () => {
  const { cli, thread } = office();
  const authorization = {
    schema: "atdd-workflow/task-transfer-authorization/v1",
    ...{ project: "shop", task: "cart", from: MAIN, to: LEAD, reason: "Streams" },
    exact_head: { branch: "integration/pay", commit: "a".repeat(40) },
  };
  const line = `post ${thread} --from operator@desk --to ${MAIN} --json --task-transfer-authorization`;
  expect((await cli([...line.split(" "), JSON.stringify(authorization)])).json).toMatchObject({
    authorization,
  });
});

test("the queue is a chain of segments of 32 that holds exactly what is pending", () => {
  const { store, read, exists } = office();
  const record = (file) => load(read(store.path(QUEUE, file)), { schema: CORE_SCHEMA });
  const step = fc.record({ added: fc.nat(70), from: fc.nat(60), taken: fc.nat(80) });
  let model = [];
  let clock = 0;

  const entryAt = (time) => ({
    thread: "T-a",
    message: `M-${time}`,
    created_at: new Date(time).toISOString(),
  });
  const keepsOrder = ({ added, from, taken }) => {
    const entries = Array.from({ length: added }, () => entryAt(clock++));
    enqueue(store, CART, entries);
    model = [...model, ...entries];
    dequeue(store, CART, model.splice(from, taken));

    const chained = [];
    const ends = exists(store.path(QUEUE, "queue.yaml")) ? record("queue.yaml") : {};
    for (let name = ends.head; name; ) {
      const segment = record(`pending/${name}.yaml`);
      expect(segment.entries.length).toBeLessThanOrEqual(32);
      expect(name === ends.tail).toBe(segment.next === undefined);
      chained.push(...segment.entries);
      name = segment.next;
    }
    expect(chained).toEqual(model);
    expect(queueEntries(store, CART)).toEqual(model);
  };
  fc.assert(fc.property(step, keepsOrder), { seed: 7, numRuns: 30, endOnFailure: true });

  dequeue(store, CART, model);
  expect([store.names(QUEUE), store.names(`${QUEUE}/pending`)]).toEqual([["pending"], []]);
});

test("what a killed post left, and a broken message, hold up no other mail", async () => {
  const { store, thread, post, cli, write, bodies } = office();
  const leftover = (message) => ({ thread, message, created_at: "2026-01-01T00:00:00.000Z" });
  enqueue(store, CART, [leftover("M-killed"), leftover("M-again")]);
  const broken = post({});
  post({ id: "M-again", body: "Repeated" });
  write({ [store.path("threads", thread, `${broken.id}.yaml`)]: "id: [\n" });

  const first = await cli(`inbox ${CART} --json`);
  expect(first.json.map(({ message }) => message.body)).toEqual(["Repeated"]);
  expect(first.stderr).toContain(`${broken.id}.yaml:2`);

  write({ [store.path("threads", thread, `${broken.id}.yaml`)]: JSON.stringify(broken) });
  expect(await bodies()).toEqual(["Hi"]);
  expect(queueEntries(store, CART)).toEqual([]);
});

test("mail stays pending, in order, when its reader goes away or is killed", async () => {
  const { post, start, bodies } = office();
  const sent = Array.from({ length: 40 }, (_, n) => post({ body: `${n} ${"x".repeat(30_000)}` }).body);

  const unheard = start(`inbox ${CART}`);
  unheard.child.stdout.destroy();
  await unheard.finished;

  const stuck = start(`inbox ${CART}`);
  await new Promise((resolve) => stuck.child.stdout.once("data", () => resolve(stuck.child.stdout.pause())));
  sent.push(post({ body: "A stuck reader holds up no post" }).body);
  stuck.kill("SIGKILL");
  stuck.child.stdout.resume();
  await stuck.finished;

  expect(await bodies()).toEqual(sent);
  expect(await bodies()).toEqual([]);
});

test("a waiting seat gets its mail, also when its watcher is dead, or gives up in time", async () => {
  const { store, post, start, cli, waitFor, exists } = office();
  const waiting = start(`inbox ${CART} --wait`);
  await waitFor(() => exists(store.path(QUEUE, "pending")));
  rmSync(store.path(QUEUE), { recursive: true });
  post({ body: "Wake up" });
  expect((await waiting.finished).stdout).toContain("Wake up");

  const late = await cli(`inbox ${CART} --wait --timeout 50ms --json`);
  expect([late.status, late.json.error.code]).toEqual([1, "timeout"]);
});

test("a clone's inbox starts with what is owed, and gains what a pull brings", async () => {
  const { desk, root, write, post, spawn, bodies } = office();
  const clone = join(root, "clone");
  const git = async (cwd, line) => {
    const argv = `git -c user.name=Test -c user.email=test@example.com ${line}`.split(" ");
    expect((await spawn(argv, { cwd }).finished).status).toBe(0);
  };
  const commit = () => git(desk, "add threads work desk.yaml").then(() => git(desk, "commit -m Mail"));
  const there = () => bodies(`${CART} --root ${clone}`);

  post({ body: "History" });
  post({ body: "Owed", expectsResult: true });
  await git(desk, "init");
  await commit();
  await git(root, `clone ${desk} clone`);
  expect(await there()).toEqual(["Owed"]);

  post({ body: "News" });
  await commit();
  await git(clone, "pull");
  expect(await there()).toEqual(["News"]);
  expect(await there()).toEqual([]);

  write({
    "clone/threads/T-old/thread.yaml": `{id: T-old,participants: [${MAIN},cart@shop],subject: 7}`,
    "clone/threads/T-old/M-old.yaml": `\uFEFF{id: M-old,from: ${MAIN},to: all,created_at: 2026-01-01T00:00:00Z,body: Copied}\r\n`,
  });
  expect(await bodies(`${CART} --root ${clone} --rescan`)).toEqual(["Copied"]);
});
