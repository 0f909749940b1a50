import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { treeLines } from "../../../src/apps/cli/live-area.ts";
import { safeText } from "../../../src/base/safe-text.ts";
import { createView } from "../../../src/base/view.ts";
import { inTreeOrder } from "../../../src/engine/records/subtrees.ts";
import { countedCost, describeUsage, totalUsage, usageOfTurn } from "../../../src/engine/records/usage.ts";
import { resolveBounds } from "../../../src/features/delegation/start.ts";
import { Store } from "../../../src/store/store.ts";
import { withPrices } from "../../support/prices.ts";
import { scratch } from "../../support/scratch.ts";
import { scriptedShop } from "../run/scripted-shop.ts";
import { states, workshop } from "../workflows/workshop.ts";

async function eventsOf(world, kind) {
  const lines = (await world.cli("events --json")).stdout.trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter((event) => event.kind === kind);
}

test("a flag comes before desk.yaml, that before the default, and a misspelt bound is refused", () => {
  const world = scratch();
  const boundsWith = (text, flags = {}) => {
    world.write({ "desk/desk.yaml": `desk: mine\nbounds: ${text}\n` });
    return resolveBounds(new Store(`${world.root}/desk`), flags);
  };

  expect(boundsWith("{ depth: 3, jobs: 9, cost: 2.5 }", { maxJobs: 5, maxTime: 90_000 })).toEqual({
    depth: 3,
    jobs: 5,
    time: "1m 30s",
    width: 16,
    cost: 2.5,
    escalation_ttl: "24h",
  });
  expect(() => boundsWith("{ cots: 5 }")).toThrow(/cots/);
  expect(() => boundsWith("{ cost: 0 }")).toThrow(/above zero/);
});

describe("--max-cost", () => {
  const stages = [
    { name: "a", agent: "paid", title: "A" },
    { name: "b", agent: "paid", title: "B", from: "a" },
    { name: "c", agent: "paid", title: "C", from: "b" },
    { name: "d", agent: "paid", title: "D", from: "b" },
  ];

  test("stops a workflow's agents, says so once, and is raised by resume", async () => {
    const shop = withPrices(workshop());
    shop.define(stages);
    expect(await shop.run("--max-cost free")).toMatchObject({ exit: 2 });

    const stopped = await shop.run("--max-cost 0.8");
    expect(states(stopped)).toEqual({ a: "done", b: "done", c: "failed", d: "failed" });
    expect(stopped).toMatchObject({
      exit: 1,
      usage: { cost_usd: 0.8 },
      reason: "The run has cost $0.80, and --max-cost is $0.80, so no more agent work starts.",
      hint: `deskmoot resume ${stopped.root} --max-cost <dollars>`,
    });
    expect(await shop.run()).toMatchObject({ exit: 1, usage: { cost_usd: 0.8 } });
    expect(await eventsOf(shop, "max_cost_reached")).toHaveLength(1);

    expect(await shop.json("resume --max-cost 5")).toMatchObject({
      outcome: "done",
      usage: { cost_usd: 1.6 },
    });
  });

  test("holds for the board's workers", async () => {
    const shop = withPrices(workshop());
    shop.define(stages);
    await shop.run("--board --max-cost 0.3");
    await shop.cli("worker --until-idle");
    expect(await shop.json("workflow status demo")).toMatchObject({
      state: "failed",
      usage: { cost_usd: 0.4 },
    });

    await shop.cli("resume demo --max-cost 5");
    await shop.cli("worker --until-idle");
    expect(await shop.json("workflow status demo")).toMatchObject({ state: "done" });
  });

  test("stops a run before its review, and names an agent that it cannot hold for", async () => {
    const shop = withPrices(scriptedShop(), "echo fixed > limit.txt");
    const stopped = await shop.run("--agent", "paid", "--reviewer", "silent", "--max-cost", "0.25");
    expect(stopped).toMatchObject({ exit: 1, hint: `deskmoot resume ${stopped.root} --max-cost <dollars>` });

    const { stdout, stderr } = await shop.cli(`resume ${stopped.root} --max-cost 1`);
    expect(stdout).toMatch(/^ready.*at least \$0\.40/s);
    expect(stderr).toContain("silent reports no cost, so the bound on cost cannot hold");
  });

  test("stays with the task when a later run takes it up", async () => {
    const shop = withPrices(scriptedShop(), "echo fixed > limit.txt");
    const { task } = await shop.run("--agent", "paid", "--reviewer", "silent", "--max-cost", "0.25");
    expect(await shop.json(["run", "--task", `shop/${task}`, "Once more"])).toMatchObject({
      outcome: "failed",
      reason: expect.stringContaining("--max-cost is $0.25"),
    });
  });
});

test("a bound counts tokens that have no cost and no price, at a high price", () => {
  const tokens = { input_tokens: 200_000, cached_input_tokens: 100_000, output_tokens: 10_000 };
  const spent = (usage) => countedCost([{ attempts: [{ usage }] }]).spent;

  expect(spent(tokens)).toBe(1.6);
  expect(spent({ ...tokens, cost_usd: 0.2 })).toBe(0.2);
  expect(spent({ ...tokens, priced_usd: 0 })).toBe(0);
});

test("what was not reported is unknown, never zero", () => {
  const shown = (...attempts) => describeUsage(totalUsage([{ attempts }]));
  const unpriced = usageOfTurn({ input_tokens: 5, output_tokens: 1, cost_usd: 0 }, [], undefined);

  expect(shown({})).toBeUndefined();
  expect(shown({ agent: "a" })).toBe("tokens and cost unknown");
  expect(shown({ agent: "a", usage: unpriced })).toBe("5 tokens in, 1 tokens out, cost unknown");
  expect(shown({ agent: "a", failure: { kind: "timeout" } }, { agent: "a", usage: { cost_usd: 1 } })).toBe(
    "tokens unknown, at least $1.00",
  );
});

test("whatever the parents, each job stands once in the tree, beneath its own", () => {
  const property = fc.property(fc.array(fc.nat(12), { maxLength: 10 }), (parents) => {
    const jobs = parents.map((parent, id) => ({ id: `j${id}`, parent: `j${parent}` }));
    const placed = inTreeOrder(jobs);
    expect(placed.map(({ job }) => job.id).sort()).toEqual(jobs.map(({ id }) => id));

    for (const [index, { job, depth }] of placed.entries()) {
      const above = placed.slice(0, index).findLast((each) => each.depth === depth - 1);
      if (depth > 0) expect(above.job.id).toBe(job.parent);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("the live view draws running jobs under their coordinators", () => {
  const step = (label, ...under) => ({ key: label, label, startedAt: 0, under });
  const lead = { ...step("lead"), detail: "4 jobs · $0.40" };
  const lines = treeLines([step("deep", lead, step("middle")), step("leg", lead)], createView());

  expect(lines.map((line) => safeText(line, { colour: false }))).toEqual([
    expect.stringMatching(/^▾ lead · .* · 4 jobs · \$0\.40$/),
    expect.stringMatching(/^ {2}\S leg/),
    expect.stringMatching(/^ {2}▾ middle/),
    expect.stringMatching(/^ {4}\S deep/),
  ]);
});

describe("a tree", () => {
  const says = (result) => `echo '${JSON.stringify({ decision: "approved", summary: "So.", ...result })}'`;
  const leg = (id, more = {}) => ({ id, agent: "critic", action: "ask", prompt: `Look at ${id}.`, ...more });
  const orchestrate = ["orchestrate", "coder", "Look into it"];

  async function pausedOverLeg() {
    const shop = scriptedShop();
    shop.next("coder", says({ delegations: [leg("one", { failure_policy: "escalate_human" })] }), says({}));
    shop.next("critic", "exit 1", says({}));
    const paused = await shop.json(orchestrate);
    expect(paused).toMatchObject({ exit: 3 });
    return { shop, root: paused.root };
  }

  test("shows its question in status, and goes on only with an answer", async () => {
    const shop = scriptedShop();
    shop.next("coder", says({ human_questions: [{ id: "db", prompt: "Which database?" }] }), says({}));
    const { root } = await shop.json(orchestrate);
    expect((await shop.cli("status")).stdout).toMatch(/paused.*Which database\?.*answer/s);

    expect(await shop.json(["resume", root, "continue"])).toMatchObject({ error: { code: "needs-answer" } });
    expect(await shop.json(["resume", root, "answer", "db: SQLite"])).toMatchObject({ outcome: "done" });
    expect(shop.heard("coder")).toContain("SQLite");
  });

  test.each([
    ["retry", 2],
    ["continue", 1],
    ["abort", 1],
  ])("paused over a leg takes %s, and its coordinator gets one more turn", async (verb, turnsOfLeg) => {
    const { shop, root } = await pausedOverLeg();
    expect(await shop.json(["resume", root, "answer", "Yes"])).toMatchObject({
      error: { code: "no-question" },
    });

    await shop.json(["resume", root, verb]);
    expect([shop.turns("coder"), shop.turns("critic")]).toEqual([2, turnsOfLeg]);
    expect(await shop.json(["job", "show", root])).toMatchObject({ answers: [{ verb }] });
  });

  test("whose continuation failed is resumed without the leg that it had passed over", async () => {
    const shop = scriptedShop();
    shop.next(
      "coder",
      says({ delegations: [leg("one", { failure_policy: "continue" })] }),
      "exit 1",
      says({}),
    );
    shop.next("critic", "exit 1");
    const { root, stderr } = await shop.json([...orchestrate, "--max-cost", "1"]);
    expect(stderr).toContain("coder reports no cost");

    expect(await shop.json(["resume", root, "--max-cost", "2"])).toMatchObject({ outcome: "done" });
    expect([shop.turns("coder"), shop.turns("critic")]).toEqual([3, 1]);
    expect(await shop.json(["job", "show", root])).toMatchObject({
      options: { tree: { bounds: { cost: 2 } } },
    });
  });

  test("that is killed while paused is finalized, once", async () => {
    const { shop, root } = await pausedOverLeg();
    await shop.cli(`job kill ${root}`);
    await shop.cli(`job kill ${root}`);
    expect([shop.turns("coder"), shop.turns("critic")]).toEqual([2, 1]);
    expect(await eventsOf(shop, "delegation_finalize_enqueued")).toHaveLength(1);
  });

  test("that nobody answers in time shows as expired, and is finalized by a bare resume", async () => {
    const { shop, root } = await pausedOverLeg();
    expect((await shop.cli("resume --json")).json).toEqual([]);

    const file = `${shop.desk}/jobs/${root}.yaml`;
    shop.write({ [file]: shop.read(file).replaceAll("ttl: 24h", "ttl: 1ms") });
    expect((await shop.cli("status --json")).json.attention).toMatchObject([
      { reason: expect.stringMatching(/^Expired: .* 1ms/), next: `deskmoot resume ${root}` },
    ]);
    expect((await shop.cli("resume --json")).json).toMatchObject([{ root }]);
    expect(await eventsOf(shop, "delegation_escalation_expired")).toHaveLength(1);
    expect(await eventsOf(shop, "delegation_finalize_enqueued")).toHaveLength(1);
  });

  test("that is killed at work lets its leg finish, and is listed with its subtrees", async () => {
    const shop = scriptedShop();
    const more = says({ delegations: [leg("two")] });
    shop.next("coder", says({ delegations: [leg("one")] }), more, more);
    shop.next("critic", `while [ ! -f ${shop.root}/go ]; do sleep 0.05; done; ${says({})}`);
    const running = shop.start(orchestrate);
    await shop.waitFor(() => shop.turns("critic") === 1, "the leg to start");

    const [{ root }] = (await shop.cli("job list --json")).json;
    expect(await shop.json(["job", "kill", root])).toMatchObject({ exit: 0, finalized: null });
    shop.write({ go: "" });
    expect((await running.finished).stderr).toMatch(/✓ {3}.*one.* · cost unknown/);
    expect(shop.turns("critic")).toBe(1);
    expect(await eventsOf(shop, "delegation_killed")).toHaveLength(1);

    const rows = (await shop.cli("job list --tree --json")).json;
    expect(rows.slice(0, 2)).toMatchObject([
      { depth: 0, subtree: { jobs: rows.length } },
      { depth: 1, agent: "critic", state: "done" },
    ]);
    expect((await shop.cli("job list --tree")).stdout).toMatch(/\d jobs, .*cost unknown.*\n├ run-/);
  });
});
