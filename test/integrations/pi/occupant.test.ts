import { rmSync } from "node:fs";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { messageFile } from "../../../src/desk/mail/paths.ts";
import { deliverMessage } from "../../../src/desk/mail/post.ts";
import { pendingMail } from "../../../src/desk/mail/queue.ts";
import { startThread } from "../../../src/desk/mail/thread.ts";
import { updateSeat } from "../../../src/desk/seats/seat.ts";
import { findObservation } from "../../../src/features/live-seats/pi-observation.ts";
import extension, { SeatedPi } from "../../../src/integrations/pi/extension/extension.ts";
import { otherPane } from "../../../src/integrations/pi/extension/placement.ts";
import { createReceipt, newReceiptFile, RECEIPT_SCHEMA } from "../../../src/integrations/pi/records.ts";
import {
  activeBranch,
  HANDOVER_MESSAGE,
  RESULT,
  START_MESSAGE,
} from "../../../src/integrations/pi/transcript.ts";
import { CART, LEAD, office, TAX } from "../../desk/mail/office.ts";
import { slowTest } from "../../support/size.ts";
import { fakeSession } from "./fake-session.ts";
import { requestReplacement } from "./replacement.ts";

// Every watcher here is broken: by turns it cannot be had, or it never reports. Nothing needs to outlast the power.
vi.mock("node:fs", async (original) => {
  let watchers = 0;
  const silent = { on: () => silent, close() {} };
  function watch() {
    if (watchers++ % 2 === 0) return silent;
    throw Object.assign(new Error("No watchers are left."), { code: "ENOSPC" });
  }
  return { ...(await original()), watch, fsyncSync() {} };
});

beforeEach(() => void vi.useFakeTimers({ now: Date.now() }));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);

function seats() {
  const world = office();
  function sit({ session = fakeSession(), reason = "startup", env = {}, address = CART } = {}) {
    const occupant = new SeatedPi({ desk: world.store, address, session, env }, reason);
    function finish(stopReason = "stop") {
      occupant.turnEnded(stopReason);
      session.isBusy = false;
      occupant.settled(stopReason === "aborted");
    }
    return { session, occupant, finish };
  }

  const pending = () => pendingMail(world.store, CART).map(({ message }) => message);
  const bind = (runtime) => updateSeat(world.store, CART, (seat) => ({ ...seat, runtime }));
  return { ...world, sit, pending, bind };
}

slowTest("of 1,000 messages across restarts and a broken watcher, none is lost and order holds", async () => {
  const { sit, pending, store, thread } = seats();
  const content = { from: LEAD, to: [CART], kind: "message", body: "Hi" };
  const post = () => deliverMessage(store, { thread, label: "note", recipients: [CART], content });
  const fates = fc.constantFrom("answers", "answers", "fails", "is deaf", "is killed", "reloads");
  const steps = fc.sample(fc.tuple(fc.nat(25), fates), { seed: 7, numRuns: 400 });
  const posted = [];
  const dealtWith = new Set();
  const met = new Set();
  let pi = sit();

  for (const [count, fate] of steps) {
    if (posted.length === 1000 && pending().length === 0) break;
    for (let left = Math.min(count, 1000 - posted.length); left > 0; left--) posted.push(post().id);
    met.add(fate);

    pi.session.isDeaf = fate === "is deaf";
    await pass(1.5);
    if (fate === "is killed") {
      vi.clearAllTimers();
      pi = sit();
    } else if (fate === "reloads") {
      pi.occupant.stop();
      pi = sit({ session: fakeSession("session-1", pi.session.entries), reason: "reload" });
    } else if (fate === "fails") {
      pi.finish("error");
    } else {
      // A deaf Pi still ends turns that a person began, which must confirm nothing that it never got.
      for (const id of pi.session.mail()) dealtWith.add(id);
      pi.finish();
    }
  }

  expect(met.size).toBe(5);
  expect(posted).toHaveLength(1000);
  expect([...dealtWith]).toEqual(posted);
  expect(pending()).toEqual([]);
});

test("a Pi that has lost its token neither beats, takes mail nor clears its successor", async () => {
  const { sit, post, pending, store } = seats();
  const first = post().id;
  const old = sit();
  await pass(1);
  const successor = sit({ session: fakeSession("session-2") });
  const { owner_token, heartbeat_at } = findObservation(store, CART);

  old.finish();
  const second = post().id;
  await pass(16);
  old.occupant.stop();

  expect(pending()).toEqual([first, second]);
  expect([old.session.mail(), successor.session.mail()]).toEqual([[first], [first, second]]);
  expect(old.session.warnings).toEqual([expect.stringContaining("no longer holds")]);
  expect(findObservation(store, CART)).toMatchObject({ owner_token, pi_session: "session-2" });
  expect(findObservation(store, CART).heartbeat_at > heartbeat_at).toBe(true);
});

test("a reload takes no seat from a living Pi, and only a dead Pi's observation is cleared", () => {
  const { sit, put, store } = seats();
  const observe = (seat, pid, heartbeat_at) =>
    put(`.atdd-flow/pi-runtime/${encodeURIComponent(seat)}.yaml`, {
      ...{ seat, owner_token: "other", pid, model: "m", cwd: "/w" },
      ...{ started_at: heartbeat_at, heartbeat_at },
    });
  observe(CART, process.ppid, new Date().toISOString());
  observe(TAX, 2 ** 30, "2020-01-01T00:00:00Z");
  observe("main@shop", process.ppid, "2020-01-01T00:00:00Z");

  expect(() => sit({ reason: "reload" })).toThrow("Another Pi");
  sit();
  expect([TAX, "main@shop"].map((seat) => findObservation(store, seat)?.pid)).toEqual([
    undefined,
    process.ppid,
  ]);
});

test("a failing model is tried again ever more rarely, and not at all after Escape", async () => {
  const { sit, post, pending } = seats();
  const { id } = post();
  const { session, finish } = sit();
  const wakesAfter = async (stopReason, seconds) => {
    finish(stopReason);
    await pass(seconds);
    return session.wakes;
  };

  await pass(1);
  expect(await wakesAfter("error", 31)).toBe(2);
  expect(await wakesAfter("error", 31)).toBe(2);
  expect(await wakesAfter("error", 31)).toBe(3);
  expect(await wakesAfter("aborted", 130)).toBe(3);
  expect(pending()).toEqual([id]);
  finish();
  expect(pending()).toEqual([]);
});

test("a batch is 32 notices, and broken or deleted messages hold up none", async () => {
  const { sit, post, pending, store, thread, write } = seats();
  const ids = Array.from({ length: 70 }, () => post().id);
  const file = (message) => store.path(messageFile({ thread, message }));
  for (const id of ids.slice(0, 33)) write({ [file(id)]: "from: [" });
  rmSync(file(ids[33]));

  const { session, finish } = sit();
  await pass(1);
  for (let turn = 0; turn < 4; turn++) {
    const before = session.mail().length;
    finish();
    await pass(1);
    expect(session.mail().length - before).toBeLessThanOrEqual(32);
  }
  expect(session.mail()).toEqual(ids.slice(34));
  expect(pending()).toEqual(ids.slice(0, 33));
  expect(session.warnings).toHaveLength(33);
});

test("a thread wakes Pi 20 times an hour and says so; its later mail comes with another thread's", async () => {
  const { sit, post, store } = seats();
  const { session, finish } = sit();
  const ids = [];
  for (let round = 0; round < 22; round++) {
    ids.push(post().id);
    await pass(1);
    finish();
  }
  expect(session.mail()).toEqual(ids.slice(0, 20));
  expect(session.entries.at(-1).content).toContain("limit of wakes");

  const thread = startThread(store, { participants: [LEAD, CART], subject: "Other" }).id;
  ids.push(post({ thread }).id);
  await pass(1);
  expect(session.mail()).toEqual(ids);
});

test("mail waits while the seat is bound to another pane", async () => {
  const { sit, post, bind } = seats();
  bind({ application: "tmux", addresses: { tmux: "%1" } });
  const { id } = post();
  const { session, finish } = sit({ env: { TMUX_PANE: "%2" } });
  await pass(1);
  finish();
  await pass(1);
  expect([session.mail(), session.warnings]).toEqual([[], [expect.stringContaining("tmux pane %1")]]);

  bind({ application: "tmux", addresses: { tmux: "%2" } });
  await pass(1);
  expect(session.mail()).toEqual([id]);
});

const herdr = { application: "herdr", addresses: { herdr: { session: "forge", pane: "w1:p1" } } };
const tmux = { application: "tmux", addresses: { tmux: "%1" }, tmux_server: { socket: "/a" } };

test.each([
  [herdr, { HERDR_SESSION: "forge", HERDR_PANE_ID: "w1:p1" }, true],
  [herdr, { HERDR_PANE_ID: "w1:p1" }, false],
  [herdr, { TMUX_PANE: "%1" }, false],
  [herdr, {}, true],
  [{ ...herdr, addresses: { herdr: "w1:p1" } }, { HERDR_SESSION: "old", HERDR_PANE_ID: "w1:p1" }, true],
  [{ ...herdr, addresses: { herdr: "w1:p1" } }, { HERDR_SESSION: "new", HERDR_PANE_ID: "w1:p1" }, false],
  [tmux, { TMUX: "/a,1,0", TMUX_PANE: "%1" }, true],
  [tmux, { TMUX: "/b,1,0", TMUX_PANE: "%1" }, false],
  [undefined, { TMUX_PANE: "%1" }, true],
])("bound as %j and run with %j, mail flows: %s", (runtime, env, flows) => {
  expect(otherPane({ runtime }, env, "old") === undefined).toBe(flows);
});

test("a launched successor waits for its receipt, and does not leave for the request that it answers", async () => {
  const { sit, store, bind } = seats();
  const request = requestReplacement(store, CART, "session-1");
  const { session, finish } = sit({ env: { ATDD_FLOW_PI_SESSION: "session-1" } });
  await pass(5);
  expect(session.wakes).toBe(0);

  const launch_receipt = newReceiptFile("session-1");
  createReceipt(store, launch_receipt, {
    ...{ schema: RECEIPT_SCHEMA, seat: CART, tasks: [], candidate: "pi", ...request.source },
    selection: { result: "fallback", reason: "only one" },
    created_at: new Date().toISOString(),
    handover_replacement: { request, successor_session: "session-1" },
  });
  bind({ ...herdr, launch_receipt });
  await pass(1);
  finish();
  await pass(2);
  expect([session.of(START_MESSAGE).length, session.hasLeft]).toEqual([1, false]);
});

test("a handover is asked for at 80%, once, even across a reload", async () => {
  const { sit } = seats();
  const { session, finish, occupant } = sit();
  await pass(1);
  const askedAt = (percent, end) => {
    session.percent = percent;
    end();
    return session.of(HANDOVER_MESSAGE).length;
  };
  expect([undefined, 79.9, 80, 90].map((percent) => askedAt(percent, finish))).toEqual([0, 0, 1, 1]);

  occupant.stop();
  const reloaded = sit({ session, reason: "reload" });
  await pass(1);
  expect([askedAt(95, reloaded.finish), session.wakes]).toEqual([1, 1]);
});

test("/flow-wake says why it failed, and leaves mail flowing", async () => {
  const { sit, post } = seats();
  const { session, finish, occupant } = sit();
  const noReload = async () => {};
  await pass(1);
  await occupant.wakeOnRequest("wake-01", noReload);
  finish();
  for (const args of ["short", "a b wake-02", "absent wake-03", "wake-04"])
    await occupant.wakeOnRequest(args, noReload);
  const { id } = post();
  await pass(1);
  expect(session.mail()).toEqual([id]);

  finish();
  void occupant.wakeOnRequest("wake-05", () => new Promise(() => {}));
  await pass(0);
  sit({ session });
  expect(session.of(RESULT).map(({ data }) => `${data.request_id} ${data.outcome}: ${data.reason}`)).toEqual([
    "wake-01 failed: Pi is working.",
    "wake-03 failed: models.yaml has no enabled entry absent.",
    "wake-04 failed: Pi did not reload.",
    "wake-05 failed: Pi ended before it had reloaded.",
  ]);
});

test.each([
  ["/desk", "", ""],
  ["", CART, ""],
  ["/desk", CART, "J-1"],
])("with Desk %j, seat %j and job %j the extension registers nothing", (root, seat, job) => {
  vi.stubEnv("ATDD_WORKFLOW_ROOT", root).stubEnv("ATDD_WORKFLOW_SEAT", seat).stubEnv("DESKMOOT_JOB", job);
  const register = vi.fn();
  extension({ on: register, registerCommand: register });
  expect(register).not.toHaveBeenCalled();
});

test("the active branch leaves out the header, abandoned entries and a torn line", () => {
  const lines = [
    { type: "session", id: "header" },
    { type: "message", id: "a", parentId: null },
    { type: "message", id: "abandoned", parentId: "a" },
    { type: "message", id: "b", parentId: "a" },
  ].map((entry) => JSON.stringify(entry));
  expect(activeBranch([...lines, '{"type":"mess'].join("\r\n")).map(({ id }) => id)).toEqual(["a", "b"]);
});
