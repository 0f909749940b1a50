import fc from "fast-check";
import { expect, test } from "vitest";
import {
  BOUND_EVENTS,
  coordinatorAnswers,
  expectEndedWithinBounds,
  FRESH,
  HOSTILE,
  leg,
  say,
  workerAnswers,
} from "./hostile-answers.ts";
import { Simulation } from "./hostile-simulation.ts";

const DEFAULTS = { depth: 8, jobs: 64, width: 16 };
const APPROVAL = say({ decision: "approved", changes_made: [FRESH] });

const rarely = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const between = (min, max) => fc.noBias(fc.integer({ min, max }));

const stories = fc.record({
  boss: coordinatorAnswers,
  worker: workerAnswers,
  action: fc.constantFrom("ask", "implement"),
  bounds: fc.record({
    depth: between(1, 8),
    jobs: between(1, 40),
    width: between(2, 8),
    tokens: rarely(between(100, 6000)),
    cost: rarely(between(1, 60)),
  }),
  minutes: fc.constantFrom(0, 1, 20),
  red: fc.boolean(),
  killAt: rarely(between(0, 60)),
});

/** Park and Miller's generator. */
function dice(seed) {
  let state = seed;
  return (sides) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * sides);
  };
}

function play(story, seed) {
  const { root, jobs, worktrees, outcome } = new Simulation(story, dice(seed)).run();
  const all = [...jobs.values()];

  expectEndedWithinBounds(root, all, story.bounds);
  expect([...worktrees]).toEqual([]);
  if (story.red && outcome.code) expect(root.end.outcome).toBe("failed");
  return { kinds: root.events.map(({ kind }) => kind), all, agents: all.filter(({ agent }) => agent) };
}

// For a longer sweep: HOSTILE_TREES=20000 npx vitest run test/features/delegation/hostile.test.ts
test("every tree ends within its bounds, whatever its agents say and wherever its runner dies", () => {
  const seen = new Set();
  const property = fc.property(stories, between(1, 2 ** 30), (story, seed) => {
    for (const kind of play(story, seed).kinds) seen.add(kind);
  });
  const objecting = { boss: [HOSTILE.verifying], worker: [say({ decision: "changes_requested" })] };
  const examples = [[{ ...objecting, action: "ask", bounds: DEFAULTS, minutes: 0 }, 1e6]];
  fc.assert(property, { seed: 5, numRuns: Number(process.env.HOSTILE_TREES ?? 1000), examples });

  // The cases are worth only as much as they reach.
  expect(BOUND_EVENTS.filter((kind) => !seen.has(kind))).toEqual([]);
}, 600_000);

test.each([
  [["endless"], {}, "delegation_depth_exceeded"],
  [["nesting"], { depth: 64 }, "delegation_budget_exceeded"],
  [["wide"], {}, "delegation_width_exceeded"],
  [["tick"], {}, "delegation_loop_detected"],
  [["tick", "tock"], {}, "delegation_loop_detected"],
  [["greedy"], {}, "delegation_depth_exceeded"],
  [["endless"], { time: "5m" }, "delegation_walltime_exceeded"],
  [["endless"], { tokens: 500 }, "delegation_cost_exceeded"],
  [["endless"], { cost: 5 }, "delegation_cost_usd_exceeded"],
])("a coordinator that is %j, with %j, is ended by %s", (names, bounds, kind) => {
  const boss = names.map((name) => HOSTILE[name]);
  const story = { boss, worker: [APPROVAL], action: "ask", bounds: { ...DEFAULTS, ...bounds }, minutes: 1 };

  for (const seed of [1e6, 2e7, 3e8]) {
    expect(play(story, seed).kinds.filter((each) => BOUND_EVENTS.includes(each))).toEqual([kind]);
  }
});

test("a coordinator that repeats its answer to the letter is looping, not quoting its prompt", () => {
  const boss = [HOSTILE.tick.replaceAll(FRESH, "same")];
  const { kinds } = play({ boss, worker: boss, action: "ask", bounds: DEFAULTS, minutes: 0 }, 1e6);
  expect(kinds.filter((kind) => kind.includes("loop"))).toEqual([
    "delegation_loop_warning",
    "delegation_loop_detected",
  ]);
});

test.each(["cyclic", "malformed"])("a %s set gets two repair requests, and none of it runs", (name) => {
  const { agents } = play({ boss: [HOSTILE[name]], action: "ask", bounds: DEFAULTS, minutes: 0 }, 1e6);
  expect(agents).toMatchObject([{ state: "failed", attempts: { length: 3 } }]);
});

test("a run does not end while a merge that the tree no longer needs is at work", () => {
  const sets = [
    [leg("a")],
    [leg("a", { failure_policy: "escalate" }), leg("b", { action: "implement", agent: "boss" })],
  ];
  const story = {
    boss: sets.map((delegations) => say({ delegations })),
    worker: [say({ decision: "failed" })],
    action: "ask",
    bounds: { depth: 2, jobs: 6, width: 2 },
    minutes: 0,
  };
  expect(play(story, 911768407).all).toContainEqual(expect.objectContaining({ action: "combine" }));
});
