import fc from "fast-check";
import { expect, test } from "vitest";
import { acknowledgeDispatch, missingSignal } from "../coordination/dispatch.ts";
import { amendTask, importTask } from "./brief.ts";
import { cycleThrough, isReady, waitingFor } from "./dependencies.ts";
import * as rules from "./rules.ts";
import { STATUSES } from "./schema.ts";

const [MAIN, CART] = ["main@shop", "driver.cart@shop"];
const OPEN = ["todo", "in_progress", "review"];
const DISPATCH = { thread: "T-1", message: "M-1", assignee: CART };

const task = (fields = {}) => ({
  project: "shop",
  id: "cart",
  title: "Cart",
  status: "todo",
  coordinator: MAIN,
  assignee: CART,
  done_when: [
    { text: "Adds", proof: "CI 1" },
    { text: "Removes", proof: "CI 2" },
  ],
  ...fields,
});

function outcome(step) {
  try {
    step();
    return "allowed";
  } catch (error) {
    return error.code;
  }
}

test.each([
  ["assign", [MAIN], ["todo"], (t, by) => rules.assignTask({ ...t, assignee: undefined }, by, CART)],
  ["start", [CART], ["todo"], (t, by) => rules.startTask(t, by, [])],
  ["prove", [CART], ["in_progress"], (t, by) => rules.proveCriterion(t, by, 1, "CI 3")],
  ["review", [CART], ["in_progress"], rules.submitForReview],
  ["return", [MAIN], ["review"], rules.returnTask],
  ["block", [MAIN, CART], OPEN, (t, by) => rules.blockTask(t, by, "No key")],
  ["unblock", [MAIN], ["todo", "in_progress"], (t, by) => rules.unblockTask(t, by, [])],
  ["acknowledge", [CART], OPEN, (t, by) => acknowledgeDispatch(t, by, "M-1")],
])("%s is only for %j in %j, blocked or not", (_verb, who, from, rule) => {
  for (const by of [MAIN, CART, "driver.pay@shop"]) {
    for (const status of STATUSES) {
      const got = outcome(() => rule(task({ status, blocker: "Late", immediate_dispatch: DISPATCH }), by));
      const refusal = who.includes(by) ? /^(wrong-status|finished)$/ : /^not-allowed$/;
      expect(got).toMatch(who.includes(by) && from.includes(status) ? /^allowed$/ : refusal);
    }
  }
});

const working = (fields) => task({ status: "in_progress", ...fields });

test.each([
  ["already-assigned", () => rules.assignTask(task(), MAIN, CART)],
  ["waiting", () => rules.startTask(task({ depends_on: ["a"] }), CART, [task({ id: "a" })])],
  ["waiting", () => rules.unblockTask(working({ blocker: "x", depends_on: ["gone"] }), MAIN, [])],
  ["not-blocked", () => rules.unblockTask(working(), MAIN, [])],
  ["no-criterion", () => rules.proveCriterion(working(), CART, 3, "CI")],
  ["empty", () => rules.proveCriterion(working(), CART, 1, " ")],
  ["empty", () => rules.blockTask(working(), CART, " ")],
  ["empty", () => amendTask(task(), { title: "" })],
  ["empty", () => amendTask(task(), { criteria: [" "] })],
  ["unproven", () => rules.submitForReview(amendTask(working(), { criteria: ["New"] }), CART)],
  ["unproven", () => importTask(task(), ["Only one"], {})],
  ["wrong-status", () => amendTask(task({ status: "done" }), { criteria: ["New"] })],
  ["wrong-status", () => amendTask(task({ status: "superseded" }), { title: "New" })],
  ["wrong-status", () => importTask(task({ status: "rejected" }), ["a", "b"], {})],
  ["no-dispatch", () => acknowledgeDispatch(task(), CART, "M-1")],
  ["wrong-dispatch", () => acknowledgeDispatch(task({ immediate_dispatch: DISPATCH }), CART, "M-2")],
])("refusal %#: %s", (code, step) => {
  expect(outcome(step)).toBe(code);
});

test("a proof follows its criterion's words, and goes when they change", () => {
  expect(amendTask(task(), { criteria: ["Removes", "Adds twice"] }).done_when).toEqual([
    { text: "Removes", proof: "CI 2" },
    { text: "Adds twice" },
  ]);
});

test("an acknowledgement and a start are distinct signals", () => {
  const dispatched = task({ immediate_dispatch: DISPATCH });
  const acknowledged = acknowledgeDispatch(dispatched, CART, "M-1");
  expect(acknowledgeDispatch(acknowledged, CART, "M-1")).toBe(acknowledged);

  const start = (each) => rules.startTask(each, CART, []);
  expect([dispatched, start(dispatched), acknowledged, start(acknowledged)].map(missingSignal)).toEqual([
    "missing_acknowledgement",
    "missing_acknowledgement",
    "missing_start",
    undefined,
  ]);
});

test("a task is ready when it is todo, free and waits for nothing", () => {
  const byId = new Map(STATUSES.map((status) => [status, { status }]));
  expect(waitingFor(task({ depends_on: [...STATUSES, "gone"] }), byId)).toEqual([...OPEN, "gone"]);
  expect(isReady(task({ depends_on: ["done", "rejected"] }), byId)).toBe(true);
  for (const fields of [
    { blocker: "x" },
    { discarded: {} },
    { status: "review" },
    { depends_on: ["todo"] },
  ]) {
    expect(isReady(task(fields), byId)).toBe(false);
  }
});

test("a cycle is found exactly where there is one, in any graph", () => {
  const ids = ["a", "b", "c", "d", "e"];
  const graphs = fc.record(Object.fromEntries(ids.map((id) => [id, fc.subarray(ids, { maxLength: 2 })])));

  const property = fc.property(graphs, (graph) => {
    const reaches = (id, steps) =>
      steps > 0 && graph[id].some((next) => next === "a" || reaches(next, steps - 1));
    const cycle = cycleThrough("a", graph.a, (id) => graph[id]) ?? [];
    expect(cycle.at(-1)).toBe(reaches("a", ids.length) ? "a" : undefined);
    for (const [index, id] of cycle.slice(1).entries()) expect(graph[cycle[index]]).toContain(id);
  });
  fc.assert(property, { seed: 3 });
});
