import fc from "fast-check";
import { expect, test } from "vitest";
import { CAPABILITY, REQUEST, RESULT, START_MESSAGE } from "./transcript.ts";
import {
  candidateFor,
  canWake,
  isAcceptable,
  judgeEvidence,
  patienceFrom,
  planSwap,
  profileNamed,
  reachOf,
  wakeObstacle,
} from "./wake-rules.ts";

const address = "driver.cart@shop";
const bound = { address, session: "forge", pane: "w1:p1", piSession: "s1", transcript: "/t_s1.jsonl" };

test.each([
  ["operator@desk", { address }, { address, project: "shop" }],
  ["main@shop", { address }, { address, project: "shop" }],
  ["main@shop", { scope: "project" }, { project: "shop" }],
  ["operator@desk", { scope: "desk" }, {}],
])("%s may wake %j", (actor, asked, reach) => {
  expect(reachOf(actor, asked)).toEqual(reach);
});

test.each([
  ["main@blog", { address }, "not-allowed"],
  ["coordinator@shop", { address }, "not-allowed"],
  ["operator@shop", { address }, "not-allowed"],
  ["operator@desk", { scope: "project" }, "not-allowed"],
  [address, { scope: "project" }, "not-allowed"],
  ["main@shop", { scope: "desk" }, "not-allowed"],
  ["operator@desk", {}, "usage"],
  ["operator@desk", { address, scope: "desk" }, "usage"],
])("%s may not wake %j", (actor, asked, code) => {
  expect(() => reachOf(actor, asked)).toThrow(expect.objectContaining({ code }));
});

const addresses = { herdr: { session: "forge", pane: "w1:p1" } };
const runtime = { application: "herdr", addresses, pi_session: "s1", pi_session_path: "/t_s1.jsonl" };
const own = (status) => ({ status, assignee: address, coordinator: "main@shop" });
const led = { status: "review", assignee: "driver.tax@shop", coordinator: address };

test.each([
  [{}, [], undefined],
  [{}, [own("done"), own("todo")], undefined],
  [{}, [own("done"), led], undefined],
  [{ role: "main" }, [own("done")], undefined],
  [{}, [own("done"), own("superseded"), own("rejected")], "finished"],
  [{ retired: {} }, [], "retired"],
  [{ address: "main@shop" }, [], "asked"],
  [{ runtime: undefined }, [], "not bound"],
  [{ runtime: { ...runtime, addresses: { herdr: "w1:p1" } } }, [], "not bound"],
  [{ runtime: { ...runtime, application: "tmux" } }, [], "not bound"],
])("a seat with %j and the tasks %j is skipped for: %s", (fields, tasks, why) => {
  expect(candidateFor({ address, role: "driver", runtime, ...fields }, tasks, ["main@shop"])).toEqual(
    why ? { outcome: "skipped", detail: expect.stringContaining(why) } : bound,
  );
});

const ago = (seconds = 0) => new Date(Date.now() - seconds * 1000).toISOString();

test.each([
  [{}, undefined],
  [{ pane: { agent_status: "done" }, observation: { age: 70 } }, undefined],
  [{ pane: { agent_status: "working" } }, "deferred: Its agent is working"],
  [{ pane: { agent_status: "blocked" } }, "refused: Its agent is asking"],
  [{ pane: { agent_status: "unknown" } }, "refused: Herdr cannot tell"],
  [{ pane: { agent: undefined } }, "skipped: No agent"],
  [{ pane: { agent: "claude" } }, "skipped: Its pane runs claude"],
  [{ sighting: { pane: undefined } }, "refused: The Herdr session forge has no pane"],
  [{ seat: { transcript: undefined } }, "refused: Its Pi was only attached"],
  [{ pane: { agent_session: undefined } }, "refused: Herdr does not know"],
  [{ pane: { agent_session: { value: "/t_s2.jsonl" } } }, "refused: Its pane holds another"],
  [{ sighting: { observation: undefined } }, "refused: No Pi"],
  [{ observation: { age: 121 } }, "refused: Its last heartbeat"],
  [{ observation: { heartbeat_at: "never" } }, "refused: Its last heartbeat"],
  [{ observation: { pi_session: "s2" } }, "refused: Another Pi session"],
  [{ observation: { pid: 8 } }, "refused: Its Pi, process 8"],
])("with %j the obstacle is %s", (change, expected) => {
  const obstacle = wakeObstacle(
    { ...bound, ...change.seat },
    {
      pane: { agent: "pi", agent_status: "idle", agent_session: { value: bound.transcript }, ...change.pane },
      observation: {
        pid: 7,
        pi_session: "s1",
        heartbeat_at: ago(change.observation?.age),
        ...change.observation,
      },
      foregroundPids: [7],
      ...change.sighting,
    },
  );
  expect(obstacle && `${obstacle.outcome}: ${obstacle.detail}`.slice(0, expected?.length)).toBe(expected);
});

const swap = { candidate: "strong", model: "acme/large" };

test("a profile swaps what it maps, leaves its targets alone and refuses the rest", () => {
  const models = [{ id: "strong", args: ["--model", "large", "--provider", "acme"] }];
  const portfolio = { models, model_migrations: { restore: { "acme/small": "strong" } } };
  const plan = (model) => planSwap(profileNamed(portfolio, "restore"), model && { provider: "acme", model });

  expect(plan("small")).toEqual({ swap });
  expect(plan("large")).toEqual({});
  expect(plan("other")).toEqual({
    outcome: "refused",
    detail: "The profile restore does not map acme/other.",
  });
  expect(plan(undefined).outcome).toBe("refused");
  expect(planSwap(undefined, undefined)).toEqual({});
  expect(() => profileNamed(portfolio, "constructor")).toThrow("no model profile");
});

const custom = (customType, data) => ({ type: "custom", customType, data });
const source = { provider: "acme", model: "small" };
const ENTRIES = {
  request: custom(REQUEST, { request_id: "wake-1", seat: address, pi_session: "s1", source }),
  misdirected: custom(REQUEST, { request_id: "wake-1", seat: address, pi_session: "s2", source }),
  large: { type: "model_change", provider: "acme", modelId: "large" },
  other: { type: "model_change", provider: "acme", modelId: "other" },
  woke: custom(RESULT, { request_id: "wake-1", outcome: "woke" }),
  swapped: custom(RESULT, { request_id: "wake-1", outcome: "swapped+woke" }),
  failed: custom(RESULT, { request_id: "wake-1", outcome: "failed", reason: "No login." }),
  foreign: custom(RESULT, { request_id: "wake-0", outcome: "woke" }),
  start: { type: "custom_message", customType: START_MESSAGE, details: { request_id: "wake-1" } },
};
const judge = (names, wanted) =>
  judgeEvidence(
    { id: "wake-1", seat: bound, swap: wanted },
    names.map((name) => ENTRIES[name]),
  );

test.each([
  ["other request woke start", undefined, "woke"],
  ["request large swapped start", swap, "swapped+woke"],
  ["large", swap, "the request"],
  ["request foreign", undefined, "the result"],
  ["request large", swap, "the result, though its model is now acme/large"],
  ["request woke", undefined, "the message that resumes its work"],
  ["failed", swap, "failed"],
  ["misdirected woke start", undefined, "failed"],
  ["large request swapped start", swap, "failed"],
  ["request other swapped start", swap, "failed"],
  ["request large woke start", swap, "failed"],
  ["request large woke start", undefined, "failed"],
  ["request woke start start", undefined, "failed"],
])("the entries %s, for the swap %j, give: %s", (names, wanted, expected) => {
  const seen = judge(names.split(" "), wanted);
  expect(seen.outcome ?? seen.lacks).toBe(expected);
});

test("only all four entries, in their order, prove a swap", () => {
  const proof = ["request", "large", "swapped", "start"];
  fc.assert(
    fc.property(fc.shuffledSubarray(proof), (names) => {
      expect(judge(names, swap).outcome === "swapped+woke").toBe(names.join() === proof.join());
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("only the last capability counts, and only for its own seat, session and pane", () => {
  const said = (fields) => custom(CAPABILITY, { seat: address, pi_session: "s1", pane: "w1:p1", ...fields });
  expect(canWake(bound, [said({ pane: "w2:p1" }), said()])).toBe(true);
  for (const fields of [{ pane: "w2:p1" }, { seat: "main@shop" }, { pi_session: "s2" }]) {
    expect(canWake(bound, [said(), said(fields)])).toBe(false);
  }
});

test("a named seat must wake, and a fleet must have no refusal or failure", () => {
  const outcomes = ["woke", "swapped+woke", "deferred", "skipped", "refused", "failed"];
  const accepted = (named) => outcomes.filter((outcome) => isAcceptable(outcome, { named }));
  expect(accepted(true)).toEqual(outcomes.slice(0, 2));
  expect(accepted(false)).toEqual(outcomes.slice(0, 4));
});

test("one variable bounds every wait", () => {
  expect(patienceFrom({})).toEqual({ stepMs: 30_000, idleMs: 300_000 });
  expect(patienceFrom({ ATDD_FLOW_WAKE_TIMEOUT_MS: "250" })).toEqual({ stepMs: 250, idleMs: 250 });
  for (const given of ["0", "-1", "30s", "1e12"]) {
    expect(() => patienceFrom({ ATDD_FLOW_WAKE_TIMEOUT_MS: given })).toThrow("ATDD_FLOW_WAKE_TIMEOUT_MS is");
  }
});
