import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { connect, DRIVER, MAIN, seatedShop } from "./seats.ts";

const task = "shop/cart";

test("a request over the limit ends the server with an error", async () => {
  const { status, stderr } = await scratch().cli("mcp", { input: "a".repeat(10 * 1024 * 1024 + 1) });
  expect([status, stderr]).toEqual([1, expect.stringContaining("over the limit of 10 MB")]);
});

test("two seats carry a task, its mail and a board item through their tools", async () => {
  const { world, desk } = await seatedShop();
  const main = await connect(world, MAIN);
  const driver = await connect(world, undefined, { ATDD_WORKFLOW_SEAT: DRIVER });

  await main.call("task_add", { task, title: "Add a cart", doneWhen: ["It adds up"], body: null });
  await main.call("task_assign", { task, assignee: DRIVER });
  const thread = await main.call("thread_start", { with: [DRIVER], subject: "Cart", task });
  const waiting = driver.call("inbox", { wait: true });
  const message = await main.call("post", { thread, body: "Begin \x1b[2Jnow.", expectsResult: true });
  expect(await waiting).toContain("Begin \\x1b[2Jnow.");
  expect(await driver.call("inbox")).toBe("No mail.");
  expect(await driver.call("open")).toContain("It adds up");

  await driver.call("task_start", { task });
  expect(await driver.refusal("task_review", { task })).toMatch(/^error: .*\nhint: deskmoot task prove/);
  await driver.call("task_prove", { task, item: 1, proof: "CI run 42" });
  await driver.call("task_review", { task });
  await driver.call("result", { thread, message, body: "It is in review." });
  expect(await main.call("inbox")).toContain(`From ${DRIVER}`);
  await main.call("task_done", { task });
  expect(await desk(`task open ${task}`)).toMatchObject({ status: "done", coordinator: MAIN });

  await driver.call("checkpoint", { summary: "Cart is done", next: "Wait" });
  const template = await driver.call("handover");
  expect(await driver.refusal("handover", { text: "See the latest PR." })).toMatch(/line 1/i);
  const text = template
    .replace(/^Runtime: .*/m, "Runtime: pi | s-1 | model acme/one | context 40%")
    .replace(/^<.*>$/gm, "Nothing is open.");
  expect(await driver.call("handover", { text })).toContain("recorded");
  expect(await main.call("open", { address: DRIVER })).toMatch(/Cart is done.*Nothing is open/s);

  const id = await main.call("board_add", { title: "Count the stock" });
  expect(await driver.call("board_claim")).toContain("Count the stock");
  await main.refusal("board_complete", { id });
  await driver.call("board_complete", { id, result: "Nine." });
  expect(await main.call("board_list", { state: "done" })).toContain(id);
});

test("a caller gets its role's tools and fields, and no other seat's authority", async () => {
  const { world, desk } = await seatedShop();
  await desk("spawn shop coordinator pay");
  await desk(`task add ${task} --title Cart --done-when Works --coordinator ${MAIN} --assignee ${DRIVER}`);
  await desk(`task start ${task} --by ${DRIVER}`);
  const [main, driver, other, nobody, job] = await Promise.all([
    connect(world, MAIN),
    connect(world, DRIVER),
    connect(world, "coordinator.pay@shop"),
    connect(world),
    connect(world, undefined, { ATDD_WORKFLOW_SEAT: MAIN, DESKMOOT_JOB: "run-1.review" }),
  ]);

  expect(await driver.names()).not.toContain("task_done");
  expect(await driver.refusal("run", { goal: "Go" })).toContain("not offered");
  await expect(driver.call("task_land", { task })).rejects.toThrow("no tool");
  await expect(main.call("task_revert", { task })).rejects.toThrow("no tool");
  expect(await nobody.call("stats", { since: "7d" })).toContain("No agent was at work.");
  expect(await nobody.refusal("inbox")).toContain("--seat");
  expect(await nobody.call("task_list")).toContain("Cart");
  expect(await job.names()).toEqual(await nobody.names());

  const touch = `touch ${world.root}/touched`;
  for (const [seat, name, given, extra] of [
    [driver, "task_prove", { task, item: 1 }, { run: touch }],
    [driver, "task_block", { task, reason: "No" }, { by: MAIN }],
    [driver, "inbox", {}, { address: MAIN }],
    [driver, "handover", {}, { file: `${world.desk}/desk.yaml` }],
    [main, "task_add", { task: "shop/b", title: "B", doneWhen: ["B"] }, { fromFile: "TODO.md" }],
    [main, "run", { goal: "Go" }, { check: [touch] }],
    [main, "run", { goal: "Go" }, { attach: [`${world.desk}/desk.yaml`] }],
    [nobody, "stats", {}, { repo: world.root }],
    [main, "run", { goal: "Go" }, { repo: world.root }],
  ]) {
    expect(await seat.refusal(name, { ...given, ...extra })).toContain(`no option ${Object.keys(extra)}`);
  }
  expect(world.exists("touched")).toBe(false);

  world.write({ "private.yaml": "title: Private\n" });
  const outside = "../../../../../../../../private";
  for (const [name, key] of [
    ["task_open", "task"],
    ["thread_open", "thread"],
    ["message_read", "message"],
    ["job_logs", "id"],
    ["workflow_show", "label"],
    ["open", "address"],
  ]) {
    expect(await main.refusal(name, { [key]: outside })).not.toContain("Private");
  }

  expect(await other.refusal("task_amend", { task, title: "Mine" })).toContain(MAIN);
  expect(await other.refusal("run", { task })).toContain(MAIN);
  expect(await other.refusal("run", { goal: "Go" })).toContain("task_add");
  await other.refusal("task_add", { task: "mill/a", title: "A", doneWhen: ["A"] });

  const retired = `retired: { task: ${task}, completed_at: "2026-01-01T00:00:00Z", summary: Done }\n`;
  appendFileSync(`${world.desk}/work/shop/seats/driver.cart/seat.yaml`, retired);
  expect(await driver.refusal("task_block", { task, reason: "No" })).toContain("retired");
});

test("long mail comes whole, in order and in pages, and a cancelled wait takes none", async () => {
  const { world, desk } = await seatedShop();
  const driver = await connect(world, DRIVER);
  const { id: thread } = await desk(`thread start --with ${MAIN},${DRIVER} --subject Cart`);
  const post = (body) => desk(["post", thread, "--from", MAIN, "--body", body]);

  const cancel = new AbortController();
  const waiting = driver.call("inbox", { wait: true }, { signal: cancel.signal });
  await driver.call("address_book");
  cancel.abort();
  await expect(waiting).rejects.toThrow();
  await driver.call("address_book");

  const bodies = ["a".repeat(9000), "b".repeat(9000), "🛒".repeat(20_000)];
  for (const body of bodies) await post(body);
  const first = await driver.call("inbox");
  expect([first.includes(bodies[0]), first.includes("2 more are pending")]).toEqual([true, true]);
  expect(await driver.call("inbox")).toContain(bodies[1]);

  let whole = "";
  for (let page = await driver.call("inbox"); ; ) {
    expect([page.length < 16_100, page.isWellFormed()]).toEqual([true, true]);
    const [, text, cursor] = /^(.*)\n\[Cut, .* "(.*)"\]$/s.exec(page) ?? [page, page];
    whole += text;
    if (!cursor) break;
    page = await driver.call("read_more", { cursor });
  }
  expect(whole.includes(bodies[2])).toBe(true);
  expect(await driver.call("inbox")).toBe("No mail.");
  await driver.refusal("read_more", { cursor: "99:0" });
});

test("a run answers at once, can be cancelled and retried, and outlives the server", async () => {
  const { world, repository, desk } = await seatedShop();
  world.agents({
    coder: `echo waiting; until test -e ${world.root}/go; do sleep 0.1; done; echo 1 > price.txt`,
    critic: `echo '{"decision": "approved", "summary": "The price is there."}'`,
  });
  const main = await connect(world, MAIN);

  const started = await main.call("run", { goal: "Add the price", merge: true, workflow: "prices" });
  const [id] = /run-[0-9a-f]+/.exec(started);
  await expect.poll(() => main.call("job_logs", { id }), { timeout: 60_000 }).toContain("waiting");
  await main.call("workflow_note", { label: "prices", body: "Under way." });
  expect(await main.call("workflow_show", { label: "prices" })).toMatch(/main@shop.*Under way/);

  const other = await desk("spawn shop coordinator pay").then(() => connect(world, "coordinator.pay@shop"));
  await other.refusal("job_cancel", { id });
  await main.call("job_cancel", { id });
  await other.refusal("resume", { run: id });
  await main.call("resume", { run: id });
  await main.client.close();

  world.write({ go: "" });
  await world.waitFor(() => repository.exists("price.txt"), "the run to land");
});

test("the server starts without a Desk, refuses an unknown seat, and ends with its input", async () => {
  const bare = scratch();
  expect(await (await connect(bare)).call("task_list")).toBe("No tasks.");
  expect(await bare.cli("mcp", { input: "" })).toMatchObject({ status: 0, stdout: "" });

  bare.write({ [`${bare.desk}/desk.yaml`]: "desk: desk\n" });
  const refused = await bare.cli(`mcp --seat ${DRIVER}`);
  expect(refused).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(DRIVER) });
});
