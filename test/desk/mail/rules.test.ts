import { renameSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readMessage, threadMessages } from "../../../src/desk/mail/message.ts";
import { owedResults } from "../../../src/desk/mail/owed.ts";
import { mailId } from "../../../src/desk/mail/paths.ts";
import { postReply } from "../../../src/desk/mail/post.ts";
import { hasNativeQueue, pendingMail } from "../../../src/desk/mail/queue.ts";
import { addParticipants, startThread } from "../../../src/desk/mail/thread.ts";
import { bindSeat } from "../../../src/desk/seats/binding.ts";
import { CART, LEAD, MAIN, office, TAX } from "./office.ts";

function outcome(work) {
  try {
    work();
    return "done";
  } catch (error) {
    return error.code ?? error;
  }
}

test("any label gives a safe id, and a cause gives the same one again", () => {
  const origin = { at: "2026-10-10T12:20:49.640Z", cause: "x" };
  expect(mailId("M", "  Café / Review!", origin)).toBe("M-20261010T122049Z-cafe-review_2d711642");
  expect(mailId("T", "日本", origin)).toBe("T-20261010T122049Z-thread_2d711642");

  const form = /^M-\d{8}T\d{6}Z-[a-z0-9]+(-[a-z0-9]+)*_[0-9a-f]{8}$/;
  const isSafe = (id) => form.test(id) && id.length < 200;
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 900, size: "max" }), (label) =>
      isSafe(mailId("M", label)),
    ),
    { seed: 1 },
  );
});

test("a refused post stores and queues nothing", () => {
  const { store, thread, post } = office();
  const pair = startThread(store, { participants: [MAIN, LEAD], subject: "Us" }).id;
  const refusals = [
    [{ to: ["driver.crat@shop"] }, "not-found"],
    [{ to: ["../x@shop"] }, "bad-name"],
    [{ thread: "T-../../x" }, "bad-name"],
    [{ thread: "T-none" }, "not-found"],
    [{ thread: pair }, "not-participant"],
    [{ thread: pair, from: CART, to: [LEAD] }, "not-participant"],
    [{ from: TAX }, "not-allowed"],
    [{ from: TAX, to: "all" }, "not-allowed"],
    [{ from: TAX, to: [MAIN] }, "not-allowed"],
    [{ from: TAX, to: ["operator@desk"] }, "not-allowed"],
    [{ authorization: {} }, "not-allowed"],
    [{ body: " \n" }, "empty-message"],
    [{ body: "x".repeat(1024 * 1024 + 1) }, "too-long"],
  ];
  expect(refusals.map(([changes]) => [changes, outcome(() => post(changes))])).toEqual(refusals);
  expect(threadMessages(store, thread).rows).toEqual([]);
  expect(store.names(".atdd-flow/pi-inbox")).toEqual([]);

  const alone = { participants: [CART, "cart@shop"], subject: "Me" };
  expect(outcome(() => startThread(store, alone))).toBe("too-few-participants");
});

test("a driver writes to coordinators, and to main only while main coordinates its task", () => {
  const { put, post } = office();
  const task = { title: "Cart", coordinator: MAIN, assignee: CART, done_when: [{ text: "Works" }] };
  expect(post({ from: CART, to: [LEAD] }).to).toEqual([LEAD]);

  put("work/shop/tasks/cart.yaml", { ...task, status: "in_progress" });
  expect(post({ from: CART, to: [MAIN] }).to).toEqual([MAIN]);
  put("work/shop/tasks/cart.yaml", { ...task, status: "done" });
  expect(outcome(() => post({ from: CART, to: [MAIN] }))).toBe("not-allowed");
});

test("aliases and groups reach each seat's one inbox once", () => {
  const { store, post } = office();
  expect(post({ to: ["cart@shop", "drivers@shop", "leads@shop"] }).to).toEqual([CART, TAX, MAIN]);
  expect(pendingMail(store, "cart@shop")).toHaveLength(1);
});

test("a request stays outstanding until every recipient has posted a result", () => {
  const { store, post } = office();
  const thread = startThread(store, { participants: ["operator@desk", CART], subject: "Ask" }).id;
  const request = post({ thread, from: "operator@desk", to: "all", expectsResult: true }).id;
  const reply = (kind, from, message = request) =>
    postReply(store, { kind, from, thread, message, body: "Yes" });
  const owing = () => owedResults(store).rows.flatMap(({ owedBy }) => owedBy);

  addParticipants(store, thread, [TAX, "cart@shop"]);
  const receipt = reply("receipt", CART);
  expect(owing()).toEqual([CART, TAX]);
  const result = reply("result", CART);
  expect(result).toMatchObject({ to: ["operator@desk"], in_reply_to: request });
  expect(owing()).toEqual([TAX]);

  expect(outcome(() => reply("result", "operator@desk"))).toBe("not-allowed");
  expect(outcome(() => reply("result", "operator@desk", result.id))).toBe("no-reply-expected");
  expect(outcome(() => reply("receipt", "operator@desk", receipt.id))).toBe("no-reply-expected");
  expect(outcome(() => reply("result", TAX, "M-none"))).toBe("not-found");

  reply("result", TAX);
  expect(owing()).toEqual([]);
});

test("with an id, a repeated post changes nothing", () => {
  const { store, post } = office();
  const first = post({ id: "M-once" });
  expect(post({ id: "M-once", body: "Other" })).toEqual(first);
  expect(pendingMail(store, CART)).toHaveLength(1);
});

test.each([2, 250])("among %i threads a message is found wherever it is, or refused", (count) => {
  const { store, put, desk } = office();
  const message = { id: "M-old", from: MAIN, to: [CART], created_at: "2026-01-01T00:00:00Z", body: "Old" };
  for (let n = 0; n < count; n++)
    put(`threads/T-${n}/thread.yaml`, { id: `T-${n}`, participants: [], subject: "S" });

  put("threads/T-0/M-old.yaml", message);
  expect(readMessage(store, "M-old").thread.id).toBe("T-0");
  renameSync(`${desk}/threads/T-0/M-old.yaml`, `${desk}/threads/T-1/M-old.yaml`);
  expect(readMessage(store, "M-old").thread.id).toBe("T-1");

  put("threads/T-0/M-old.yaml", message);
  expect(outcome(() => readMessage(store, "M-old"))).toBe("ambiguous");
  expect(outcome(() => readMessage(store, "M-none"))).toBe("not-found");
});

test("a binding keeps the seat's other panes and its way of waking", () => {
  const native = bindSeat({ address: CART }, { pane: "%1", wake: "native" }, "tmux");
  const moved = bindSeat(native, { application: "herdr", pane: "w1:p1", session: "forge" }, "tmux");
  expect(moved.runtime.addresses).toEqual({ tmux: "%1", herdr: { session: "forge", pane: "w1:p1" } });
  expect([{}, moved, { agent: "pi" }].map(hasNativeQueue)).toEqual([false, true, true]);
  expect(outcome(() => bindSeat(native, {}, "tmux"))).toBe("usage");
  expect(outcome(() => bindSeat({ retired: {} }, { wake: "native" }, "tmux"))).toBe("retired");
});
