import fc from "fast-check";
import { expect, test } from "vitest";
import { baseBehind, turnsAway, turnToCheck, turnToLeave } from "./order.ts";

const TASKS = ["a", "b", "c", "d", "e"];
const task = fc.constantFrom(...TASKS);
const pairs = fc.array(fc.subarray(TASKS, { minLength: 2, maxLength: 2 }), { maxLength: 3 });
const rules = fc.record({ clashes: pairs, conflicts: pairs, slots: fc.integer({ min: 1, max: 4 }) });
const event = fc.oneof(
  { arbitrary: fc.record({ kind: fc.constant("step"), task }), weight: 12 },
  fc.record({ kind: fc.constantFrom("kill", "discard", "commit by hand"), task }),
);

/** A commit is named by its history, such as "base b hand a". Runners act one step at a time. */
class Model {
  tip = "base";
  queue = [];
  checked = new Set();
  /** What outlasts a runner, as its jobs do. */
  records = new Map(TASKS.map((name) => [name, {}]));
  ends = new Map();

  constructor(readonly rules) {}

  holdsPair(kind, commit) {
    return this.rules[kind].some((pair) => pair.every((name) => commit.split(" ").includes(name)));
  }

  apply({ kind, task }) {
    if (kind === "commit by hand") this.tip += " hand";
    else if (this.ends.has(task)) return;
    else if (kind === "step") this.step(task);
    else if (kind === "kill") this.leave(task);
    else if (!this.records.get(task).moved) this.end(task, "discarded");
  }

  leave(task) {
    this.queue = this.queue.filter((each) => each !== task);
  }

  end(task, how) {
    this.leave(task);
    this.ends.set(task, how);
  }

  step(task) {
    const record = this.records.get(task);
    if (record.moved) return this.end(task, "landed");
    if (!this.queue.includes(task)) return this.queue.push(task);

    const front = this.queue.slice(0, this.queue.indexOf(task)).map((each) => this.records.get(each));
    if (!record.merge) return this.build(task, baseBehind(front, this.tip));

    const { onto, commit } = record.merge;
    const turn = record.verdict
      ? turnToLeave(front, this.tip, onto)
      : turnToCheck(front, this.tip, onto, this.rules.slots);
    if (turn.kind === "stale") this.records.set(task, {});
    if (turn.kind !== "go") return;

    if (!record.verdict) {
      record.verdict = this.holdsPair("clashes", commit) ? "red" : "green";
      return record.verdict === "green" && this.checked.add(commit);
    }

    expect([onto, front]).toEqual([this.tip, []]);
    if (record.verdict === "red") return this.end(task, "returned");
    expect(this.checked).toContain(commit);
    this.tip = commit;
    record.moved = true;
  }

  build(task, base) {
    if (base.kind === "wait") return;
    const onto = base.commit;
    const commit = `${onto} ${task}`;
    const conflicts = this.holdsPair("conflicts", commit);
    this.records.set(task, conflicts ? { merge: { onto }, verdict: "red" } : { merge: { onto, commit } });
  }
}

test("whatever drops out, the queue drains, lands only what passed, and blames only on what has landed", () => {
  const seen = new Set();
  const property = fc.property(rules, fc.array(event, { maxLength: 120, size: "max" }), (chosen, events) => {
    const model = new Model(chosen);
    for (const each of events) model.apply(each);
    for (let round = 0; round < 50; round++) for (const task of TASKS) model.apply({ kind: "step", task });

    const isBad = (commit) => model.holdsPair("clashes", commit) || model.holdsPair("conflicts", commit);
    expect(isBad(model.tip)).toBe(false);
    expect(model.ends.size).toBe(TASKS.length);
    for (const [name, how] of model.ends) {
      seen.add(how);
      expect(model.tip.split(" ").filter((each) => each === name)).toHaveLength(how === "landed" ? 1 : 0);
      if (how === "returned") expect(isBad(`${model.tip} ${name}`)).toBe(true);
    }
  });

  fc.assert(property, { seed: 6, numRuns: 300 });
  expect([...seen].sort()).toEqual(["discarded", "landed", "returned"]);
});

test("a merge is built on the last one in front that can land, and slots go to the front", () => {
  const first = { merge: { onto: "tip", commit: "one" } };
  const red = { merge: { onto: "one", commit: "two" }, verdict: "red" };

  expect(baseBehind([first, red], "tip")).toEqual({ kind: "base", commit: "one" });
  expect(baseBehind([first, red], "one")).toEqual({ kind: "base", commit: "one" });
  expect(baseBehind([first, red], "by hand")).toEqual({ kind: "wait", for: first, until: "merged" });
  expect(turnToCheck([first, red], "tip", "one", 1)).toEqual({ kind: "wait", for: first, until: "checked" });
  expect(turnToCheck([first, red], "tip", "one", 2)).toEqual({ kind: "go" });
});

test("a waiter is as many turns away as must pass before its own", () => {
  const front = [
    { merge: { onto: "base", commit: "a" }, verdict: "green" },
    { merge: { onto: "a", commit: "b" } },
    { merge: { onto: "b", commit: "c" } },
    {},
    {},
  ];

  expect(turnsAway(front, baseBehind(front, "base"))).toBe(2);
  expect(turnsAway(front, turnToCheck(front, "base", "e", 1), 1)).toBe(4);
  expect(turnsAway(front, turnToCheck(front, "base", "e", 4), 4)).toBe(1);
  expect(turnsAway(front, turnToLeave(front, "base", "e"))).toBe(5);
});
