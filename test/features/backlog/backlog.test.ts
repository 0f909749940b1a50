import fc from "fast-check";
import { expect, test } from "vitest";
import { furtherEntries } from "../../../src/features/backlog/selection.ts";
import { inProcess } from "../../support/in-process.ts";
import { withPrices } from "../../support/prices.ts";
import { decide } from "../run/scripted-shop.ts";
import { backlogShop, outcomes, rowOf } from "./backlog-shop.ts";

test("every task is entered once, after all that it needs, unless something keeps it back", () => {
  const ids = ["a", "b", "c", "d", "e", "f"];
  const standing = fc.record({
    status: fc.constantFrom("todo", "todo", "todo", "done", "in_progress"),
    blocker: fc.constantFrom(undefined, undefined, undefined, "No key"),
    depends_on: fc.subarray([...ids, "missing"], { maxLength: 2 }),
  });

  fc.assert(
    fc.property(fc.array(standing, { minLength: 6, maxLength: 6 }), (standings) => {
      const tasks = standings.map((each, index) => ({ ...each, project: "shop", id: ids[index] }));
      const find = (id) => tasks.find((task) => task.id === id);
      const awaited = (id) => find(id).depends_on.filter((other) => find(other)?.status !== "done");
      const canRun = (id, path = []) =>
        find(id)?.status === "todo" &&
        !find(id).blocker &&
        !path.includes(id) &&
        awaited(id).every((other) => canRun(other, [...path, id]));

      const entries = furtherEntries(tasks, [], () => "over");
      expect(entries.map(({ task }) => task).sort()).toEqual(ids.filter((id) => canRun(id)));
      for (const [index, { task, needs }] of entries.entries()) {
        const before = entries.slice(0, index).filter((entry) => awaited(task).includes(entry.task));
        expect(needs.toSorted()).toEqual(before.map(({ key }) => key));
        expect(needs).toHaveLength(awaited(task).length);
      }
      expect(furtherEntries(tasks, entries, () => "open")).toEqual([]);
    }),
    { seed: 6, numRuns: 300 },
  );
});

test("without --merge it fills a new branch, and no later task builds on a base that lacks it", async () => {
  const shop = backlogShop({ a: {}, b: { depends_on: ["a"] } });
  const start = shop.repo.git("rev-parse", "main");

  const first = await shop.cli("run --ready --json --workflow night");
  const { integration } = first.json[0].backlog;
  expect(integration).toMatch(/^integration\/night-/);
  expect(rowOf(first, "b")).toMatchObject({
    outcome: "merged",
    project: "shop",
    rounds: 1,
    target: integration,
  });
  expect(shop.repo.git("rev-parse", "main")).toBe(start);
  expect((await shop.cli(["resume", first.json[0].backlog.root])).stdout).toContain(
    `git switch main && git merge ${integration}`,
  );

  shop.add({ c: { depends_on: ["b"] } });
  expect(rowOf(await shop.cli("run --ready --json"), "c")).toMatchObject({
    outcome: "waiting",
    reason: `main lacks the code of b, which landed on ${integration}.`,
  });
  expect(shop.repo.git("branch", "--list", "integration/*").trim()).toBe(integration);

  shop.repo.git("merge", "--squash", integration);
  shop.repo.commit({});
  shop.repo.git("branch", "--move", integration, "integration");
  const { outcome, target } = rowOf(await shop.cli("run --ready --json"), "c");
  expect([outcome, target]).toEqual(["merged", expect.stringMatching(/^integration-backlog-/)]);
  expect(shop.repo.git("show", `${target}:c.txt`)).toContain("b.txt");
});

test("an assigned task starts from its dependency's code, and work by hand is left alone", async () => {
  const shop = backlogShop({ a: {}, b: { depends_on: ["a"] }, begun: {} });
  const call = inProcess(shop);
  const seatOf = async (name) => {
    const { output, error } = await call(`spawn shop driver ${name} --worktree ${shop.root}/seats/${name}`);
    expect(error).toBeUndefined();
    return shop.checkout(output.worktree);
  };
  await seatOf("b");
  (await seatOf("begun")).write({ "notes.txt": "Mine." });
  (await seatOf("manual")).commit({ "manual.txt": "" });
  shop.add({
    b: { depends_on: ["a"], assignee: "driver.b@shop" },
    begun: { assignee: "driver.begun@shop" },
    manual: { status: "done", assignee: "driver.manual@shop" },
    next: { depends_on: ["manual"] },
  });

  const run = await shop.cli("run --ready --merge --json");
  expect(outcomes(run)).toEqual({ a: "merged", b: "merged", begun: "waiting", next: "waiting" });
  expect(shop.repo.read("b.txt")).toContain("a.txt");
  expect(rowOf(run, "begun").reason).toContain("uncommitted work");
  expect(rowOf(run, "next").reason).toContain("main lacks the code of manual, which is done on");
});

test.each(["resume --json", "run --ready --json"])("after kill -9, `%s` goes on", async (command) => {
  const shop = backlogShop({ b: { depends_on: ["a"] } });
  shop.add({ a: { play: shop.door } });
  const runner = shop.start("run --ready");
  await shop.waitFor(() => shop.turns().includes("a"));
  runner.kill("SIGKILL");
  await runner.finished;

  expect((await shop.cli("run --ready --merge --json")).json.error.code).toBe("interrupted");
  shop.write({ open: "" });
  const again = await shop.cli(command);
  expect(again.json.map(({ task, outcome }) => `${task} ${outcome}`)).toEqual(["a merged", "b merged"]);
  expect(runner.stderr).toContain(again.json[1].target);
  expect(shop.turns()).toEqual(["a", "b"]);
});

test("a second backlog waits for the first, and --jobs holds", async () => {
  const shop = backlogShop({ b: {} });
  shop.add({ a: { play: shop.door } });
  const first = shop.start("run --ready --merge --jobs 1 --json");
  await shop.waitFor(() => shop.turns().includes("a"));
  const second = shop.start("run --ready --merge --json");
  await shop.waitFor(() => second.stderr.includes("is under way"));
  expect(shop.task("b").status).toBe("todo");

  shop.write({ open: "" });
  expect(outcomes(await first.finished)).toEqual({ a: "merged", b: "merged" });
  expect((await second.finished).json).toEqual([]);
  expect(shop.turns()).toEqual(["a", "b"]);
});

test("Ctrl-C and a cancel stop the agents, and resume retries only what they stopped", async () => {
  const shop = backlogShop({ a: { play: "echo broken > a.txt" } });
  shop.add({ b: { play: shop.door } });
  const turnsOfB = () => shop.turns().filter((id) => id === "b").length;

  const runner = shop.start("run --ready --merge --jobs 1 --rounds 1 --json");
  await shop.waitFor(() => turnsOfB() === 1);
  runner.kill("SIGINT");
  const interrupted = await runner.finished;
  expect([interrupted.status, outcomes(interrupted)]).toEqual([130, { a: "failed", b: "interrupted" }]);
  await shop.waitFor(() => shop.processes().length === 0);

  const { root } = (await shop.cli("run --ready --merge --detach --json")).json[0].backlog;
  await shop.waitFor(() => turnsOfB() === 2);
  await shop.cli(["job", "cancel", root]);
  await shop.waitFor(() => shop.processes().length === 0);
  expect((await shop.cli("resume --json")).json).toEqual([]);

  shop.write({ open: "" });
  const resumed = await shop.cli(["resume", root, "--json"]);
  expect([resumed.status, outcomes({ json: resumed.json.tasks })]).toEqual([1, { a: "failed", b: "merged" }]);
  expect(shop.turns()).toEqual(["a", "b", "b", "b"]);
});

test("--watch takes up a new task, and one whose dependency a person has seen through", async () => {
  const shop = backlogShop({});
  const watch = shop.start("run --ready --merge --watch --json");
  await shop.waitFor(() => watch.stderr.includes("Backlog run-"));
  expect((await shop.cli("run --ready --json")).json.error.code).toBe("running");

  shop.add({ b: { depends_on: ["a"] }, a: { play: decide("blocked", "Which name?") } });
  await shop.waitFor(() => watch.stderr.includes("✗ a: coder asks"));
  shop.write({ "plays/a": null });
  expect((await shop.cli("resume answer Cart")).status).toBe(0);
  await shop.waitFor(() => watch.stderr.includes("✓ b: landed"));

  watch.kill("SIGINT");
  expect(outcomes(await watch.finished)).toEqual({ a: "merged", b: "merged" });
  expect((await shop.cli("resume --json")).json).toEqual([]);
});

test("--max-cost bounds all tasks together, and resume raises it", async () => {
  const shop = withPrices(backlogShop({ a: {}, b: {}, c: {} }), "ls > $ATDD_WORKFLOW_SEAT.txt");

  const stopped = await shop.cli("run --ready --merge --jobs 1 --max-cost 0.8 --json");
  expect([stopped.status, outcomes(stopped)]).toEqual([1, { a: "merged", b: "failed", c: "waiting" }]);
  expect(stopped.json[0].backlog.usage.cost_usd).toBe(0.8);
  expect(shop.task("c").status).toBe("todo");

  const raised = await shop.cli(["resume", stopped.json[0].backlog.root, "--max-cost", "5"]);
  expect(raised.status).toBe(0);
  expect(raised.stdout).toMatch(/^b +landed +at least \$0\.40 .*^3 landed · at least \$1\.20$/ms);
});

test("what would fail every task is refused before any begins", async () => {
  const shop = backlogShop({ a: {} });
  const call = inProcess(shop);

  for (const line of [
    "run Fix --ready",
    "run --ready --task shop/a",
    "run Fix --watch",
    "run Fix --jobs 2",
  ]) {
    expect((await call(line)).status).toBe(2);
  }
  expect((await call("run --ready --repo shop --agent nobody")).error.code).toBe("unknown-agent");
  expect((await call("run --ready --repo shop --base nowhere")).status).toBe(1);
  expect((await call("job list")).output).toEqual([]);
});
