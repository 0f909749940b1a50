import fc from "fast-check";
import { expect, test } from "vitest";
import { byUrgency, Planner, withDerivedStates } from "./planner.ts";

const SEEDED = { seed: 20, numRuns: 150 };

function job(id, fields = {}) {
  return { id, state: "waiting", needs: [], created_at: "2030-01-01T00:00:00.000Z", ...fields };
}

/** Dependencies first. */
const graphs = fc
  .array(
    fc.record({
      picks: fc.array(fc.nat(), { maxLength: 3 }),
      priority: fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined }),
      fails: fc.nat(5).map((roll) => roll === 3),
    }),
    { minLength: 1, maxLength: 30, size: "max" },
  )
  .map((nodes) =>
    nodes.map(({ picks, ...rest }, index) =>
      job(`j${index}`, { ...rest, needs: index === 0 ? [] : picks.map((pick) => `j${pick % index}`) }),
    ),
  );
const runs = fc.record({
  graph: graphs,
  parallel: fc.integer({ min: 1, max: 5 }),
  order: fc.infiniteStream(fc.nat()),
});

/** Runs the graph, ending jobs in a random order. `onStart` sees each job with those that run and are done. */
function simulate({ graph, parallel, order }, onStart = (_job, _running, _done) => {}) {
  const planner = new Planner(graph.toReversed(), parallel);
  const running = [];
  const done = new Set();

  for (;;) {
    for (let next = planner.take(); next; next = planner.take()) {
      onStart(next, running, done);
      running.push(next);
    }
    if (running.length === 0) return planner;

    const [ended] = running.splice(order.next().value % running.length, 1);
    if (!ended.fails) done.add(ended.id);
    planner.record({ ...ended, state: ended.fails ? "failed" : "done" });
  }
}

const statesOf = (jobs) => Object.fromEntries([...jobs].map(({ id, state }) => [id, state]));

test("a failed job blocks exactly its dependants, and a retry frees them", () => {
  fc.assert(
    fc.property(runs, (run) => {
      const expected = {};
      for (const { id, needs, fails } of run.graph) {
        const isBlocked = needs.some((need) => expected[need] !== "done");
        expected[id] = isBlocked ? "blocked" : fails ? "failed" : "done";
      }
      const planner = simulate(run);
      expect(statesOf(planner.jobs.values())).toEqual(expected);

      for (const each of [...planner.jobs.values()]) {
        if (each.state === "failed") planner.record({ ...each, state: "waiting" });
      }
      const jobs = [...planner.jobs.values()];
      expect(statesOf(jobs)).toEqual(statesOf(withDerivedStates(jobs)));
      for (let next = planner.take(); next; next = planner.take()) planner.record({ ...next, state: "done" });
      expect(new Set(Object.values(statesOf(planner.jobs.values())))).toEqual(new Set(["done"]));
    }),
    SEEDED,
  );
});

test("each job starts once, after its needs, within the limit, and the most urgent first", () => {
  fc.assert(
    fc.property(runs, (run) => {
      const started = new Set();
      simulate(run, (next, running, done) => {
        const startable = run.graph.filter(
          ({ id, needs }) => !started.has(id) && needs.every((need) => done.has(need)),
        );
        expect(next.id).toBe(startable.sort(byUrgency)[0].id);
        expect(running.length).toBeLessThan(run.parallel);
        started.add(next.id);
      });
    }),
    SEEDED,
  );
});

test("urgency is priority, 3 by default, and then age", () => {
  const older = { created_at: "2029-01-01T00:00:00.000Z" };
  const jobs = [
    job("a", { priority: 4, ...older }),
    job("b"),
    job("c", { priority: 3, ...older }),
    job("d", { priority: 1 }),
  ];
  expect(jobs.sort(byUrgency).map(({ id }) => id)).toEqual(["d", "c", "b", "a"]);
});

test("a runner gets a dead runner's job first, and none that is paused, replaced or somebody else's", () => {
  const planner = new Planner([
    job("urgent", { priority: 1 }),
    job("left", { state: "running", priority: 5 }),
    job("gate", { approve: true }),
    job("approved", { approve: true, approved: { at: "then" } }),
    job("board", { board: true }),
    job("outside", { outside: true, state: "running" }),
    job("replaced", { superseded: true }),
    job("orphan", { needs: ["unknown"] }),
  ]);

  expect(Array.from({ length: 4 }, () => planner.take()?.id)).toEqual([
    "left",
    "urgent",
    "approved",
    undefined,
  ]);
  expect(statesOf(planner.jobs.values())).toMatchObject({
    gate: "paused",
    board: "ready",
    replaced: "cancelled",
    orphan: "waiting",
  });
});

test("a failure reaches the end of a very long chain", () => {
  const chain = Array.from({ length: 30_000 }, (_, index) => job(`j${index + 1}`, { needs: [`j${index}`] }));
  const planner = new Planner(chain);
  planner.record(job("j0", { state: "failed" }));
  expect(planner.jobs.get("j30000").state).toBe("blocked");
});
