import fc from "fast-check";
import { expect, test } from "vitest";
import { countedCost, describeCost } from "../../engine/records/usage.ts";
import { factsOf } from "./job-facts.ts";
import { parseSince } from "./period.ts";
import { computeStats } from "./stats.ts";

const START = Date.UTC(2026, 0, 1);
const HOUR = 3_600_000;
const MINUTE = 60_000;
const time = (hours, ms = 0) => new Date(START + hours * HOUR + ms).toISOString();

const turn = (agent, more = {}) => ({ action: "implement", agent, ...more });
const review = (decision, agent = "critic") => ({ action: "review", agent, result: { decision } });
const RED = { action: "check", name: "check", result: { exit_status: 1 } };
const APPROVED = review("approved");
const RETURNED = review("changes_requested");
const take = (chosen) => ({ action: "adopt", chosen });

/** Each task is a list of steps, an hour apart. An attempt takes a minute. */
function recordsOf(stories, prices = {}) {
  const records = { jobs: [], runs: [], tasks: [], prices: new Map(Object.entries(prices)) };
  for (const [number, steps] of stories.entries()) {
    const names = { project: "shop", task: `t${number}` };
    const task = { project: "shop", id: names.task, reverts: [] };
    const root = `run-${number}`;

    for (const [hour, step] of steps.entries()) {
      const at = time(hour);
      if (step === "land") task.landed ??= { at };
      else if (step === "revert") {
        if (task.landed) task.reverts.push({ landed: task.landed, at });
        task.landed = undefined;
      } else if (step.outcome) records.runs.push({ id: root, ...names, end: step, ended_at: at });
      else {
        const { agent, usage, failure, before = [], action } = step;
        const attempts = [...before, ...(agent ? [{ agent, usage, failure }] : [])];
        records.jobs.push({
          ...{ id: `${root}.${action}-${hour}`, name: `${action} ${hour}`, root, created_at: at, ...names },
          state: failure ? "failed" : "done",
          attempts: attempts.map((each) => ({ ...each, started_at: at, ended_at: time(hour, MINUTE) })),
          ...step,
        });
      }
    }
    records.tasks.push(task);
  }
  return { ...records, jobs: records.jobs.map(factsOf) };
}

function figures(...steps) {
  const { total, agents } = computeStats(recordsOf([steps]));
  return { total, ...Object.fromEntries(agents.map((each) => [each.agent, each])) };
}

const a = turn("a");
test.each([
  ["an approval", [a, APPROVED], 1, 1],
  ["a red check", [a, RED, a, APPROVED], 0, 2],
  ["a return with no round left", [a, RETURNED], 0, 1],
  ["one of two reviewers against", [a, APPROVED, RETURNED], 0, 1],
  ["a catch-up", [a, APPROVED, turn("a", { name: "catch up" }), APPROVED], 1, 1],
  ["steering", [a, turn("a", { id: "run-0.implement-2-review", name: "new instructions" }), APPROVED], 1, 1],
  ["the driver's question", [turn("a", { result: { decision: "blocked" } }), a, APPROVED], 1, 1],
  ["the reviewer's question", [a, review("blocked"), a, APPROVED], 1, 1],
  ["feedback on work that had passed", [a, APPROVED, a, RED], 1, 2],
  ["no review", [a, { outcome: "ready" }], 1, 1],
  ["rounds used up", [a, { outcome: "failed", question: "q1" }], 0, 1],
  ["a timeout", [turn("a", { failure: { kind: "timeout" } })], 0, 1],
  ["a cancel", [a, { outcome: "failed" }], null, 1],
  ["work that nothing has judged", [a], null, 1],
  ["a missing login", [turn("a", { failure: { kind: "login" } })], null, 0],
  ["a tree's legs", [turn("a", { delegation: "x" }), turn("a", { delegation: "y" }), APPROVED], 1, 1],
])("first pass and rounds after %s", (_, steps, first_pass_rate, rounds) => {
  expect(figures(...steps).total).toMatchObject({ first_pass_rate, rounds });
});

test("the first round is its maker's, and a landing that of whoever made the last round before it", () => {
  const catchUp = turn("c", { name: "catch up" });
  expect(figures(a, RED, turn("b"), catchUp, "land", "revert", a, "land")).toMatchObject({
    total: { tasks: 1, rounds: 3, landed: 1, reverted: 1 },
    a: { tasks: 1, first_pass: 0, first_pass_of: 1, rounds: 2, landed: 1, reverted: 0 },
    b: { tasks: 1, first_pass_of: 0, rounds: 1, landed: 1, reverted: 1 },
    c: { tasks: 1, rounds_of: 0, landed: 0 },
  });

  const turnedAway = { agent: "b", failure: { kind: "usage_limit" } };
  expect(figures(turn("a", { before: [turnedAway] }), APPROVED)).not.toHaveProperty("b");
});

test("only the chosen candidate's rounds are judged, and a person's pick moves the win", () => {
  const contest = [turn("a", { candidate: 1 }), turn("b", { candidate: 2 })];
  expect(figures(...contest).a).toMatchObject({ tasks: 1, wins_of: 0, rounds: 0 });
  expect(figures(...contest, { outcome: "failed" }).a).toMatchObject({ wins: 0, wins_of: 1 });
  expect(figures(...contest, take(1), RETURNED, a, APPROVED, take(2), APPROVED, "land")).toMatchObject({
    total: { tasks: 1, wins_of: 1, rounds: 1, landed: 1 },
    a: { tasks: 1, wins: 0, wins_of: 1, first_pass_of: 0, landed: 0, time_ms: 2 * MINUTE },
    b: { wins: 1, wins_of: 1, first_pass: 1, landed: 1 },
    critic: { tasks: 0, reviews: { count: 3, time_ms: 3 * MINUTE } },
  });
});

test("a period takes a task whole, and only the attempts that ended in it", () => {
  const records = recordsOf([[a, RED, a, APPROVED]]);
  const since = Date.parse(time(2, MINUTE));
  expect(computeStats(records, { since }).agents[0]).toMatchObject({
    rounds: 2,
    first_pass: 0,
    time_ms: MINUTE,
  });
  expect(computeStats(records, { since: since + 1 }).total).toMatchObject({ tasks: 0, time_ms: MINUTE });
  expect(computeStats(records, { project: "other" }).agents).toEqual([]);
});

test("a price fills in only where tokens have no cost, and counts cached input once", () => {
  const tokens = { input_tokens: 1e6, cached_input_tokens: 9e5, output_tokens: 1e5 };
  const cost = (usage, price) =>
    describeCost(computeStats(recordsOf([[turn("a", { usage })]], { a: price })).total.usage);

  const price = { input: 2, output: 10 };
  expect(cost(tokens, { ...price, cached_input: 0.2 })).toBe("$1.38 (estimate)");
  expect(cost(tokens, price)).toBe("$3.00 (estimate)");
  expect(cost(tokens, { input: 0, output: 0 })).toBe("$0.00 (estimate)");
  expect(cost({ ...tokens, priced_usd: 7 }, price)).toBe("$7.00 (estimate)");
  expect(cost({ ...tokens, cost_usd: 5 }, price)).toBe("$5.00");
  expect(cost(tokens, undefined)).toBe("cost unknown");
  expect(cost(undefined, price)).toBe("cost unknown");

  const attempts = [{ usage: { cost_usd: 1 } }, { usage: { priced_usd: 2, estimated_cost_usd: 3 } }];
  expect(countedCost([{ attempts }])).toEqual({ spent: 4, estimated: 3 });
});

test("in any history, days and agents add up, no count passes its base, and a shorter period has no more", () => {
  const agent = fc.constantFrom("a", "b", "c");
  const usage = fc.option(fc.record({ cost_usd: fc.nat(9) }), { nil: undefined });
  const more = fc.constantFrom(
    {},
    { name: "reword" },
    { candidate: 1 },
    { candidate: 2 },
    { failure: { kind: "error" } },
  );
  const step = fc.oneof(
    fc.tuple(agent, usage, more).map(([name, usage, more]) => turn(name, { usage, ...more })),
    fc.constantFrom(RED, APPROVED, RETURNED, take(1), take(2), "land", "revert", { outcome: "failed" }),
  );
  const stories = fc.array(fc.array(step, { maxLength: 60, size: "max" }), { maxLength: 4 });
  const sum = (rows, read) => rows.reduce((total, row) => total + read(row), 0);
  const byAgent = ["first_pass", "first_pass_of", "rounds", "time_ms"].map((key) => (row) => row[key]);
  byAgent.push((row) => row.usage.cost_usd ?? 0);
  const byDay = [
    ...byAgent,
    ...["tasks", "landed", "reverted", "wins", "wins_of"].map((key) => (row) => row[key]),
  ];

  const property = fc.property(stories, fc.nat(60), (histories, hour) => {
    const records = recordsOf(histories);
    const { total, agents, days } = computeStats(records, { since: START + hour * HOUR });
    const whole = computeStats(records).total;

    for (const read of byAgent) expect(sum(agents, read)).toBe(read(total));
    for (const read of byDay) {
      expect(sum(days, (day) => read(day.total))).toBe(read(total));
      expect(read(total)).toBeLessThanOrEqual(read(whole));
    }
    for (const row of [total, ...agents]) {
      const chains = [
        [row.first_pass, row.first_pass_of, row.rounds_of, row.tasks],
        [row.reverted, row.landed, row.tasks],
        [row.wins, row.wins_of, row.tasks, total.tasks],
      ];
      expect(chains).toEqual(chains.map((chain) => chain.toSorted((x, y) => x - y)));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("--since takes lengths, dates and days, and refuses what it would have to guess", () => {
  const now = new Date(2026, 2, 10, 15).getTime();
  for (const text of ["7d", "1w", "1W", " 7 days ago", "1 week", "168h"])
    expect(now - parseSince(text, now), text).toBe(168 * HOUR);
  for (const text of ["2026-03-09", "2026/3/9", "Yesterday", "2026-03-09 00:00"])
    expect(parseSince(text, now), text).toBe(new Date(2026, 2, 9).getTime());
  expect(parseSince("2026-03-01T10:00:00+02:00", now)).toBe(Date.UTC(2026, 2, 1, 8));
  expect(parseSince("999999999y", now)).toBe(0);

  for (const text of [
    "",
    "7",
    "-7d",
    "0d",
    "soon",
    "2026-02-30",
    "2026-13-01",
    "03/04/2026",
    "2026-03-01 25:00",
  ])
    expect(() => parseSince(text, now), text).toThrow("is not a length of time or a date");
  expect(() => parseSince("2027-01-01", now)).toThrow("in the future");
});
