import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { expect, test, vi } from "vitest";
import { digest } from "../../../src/base/names.ts";
import { findHandover, recordHandover } from "../../../src/desk/seats/handover.ts";
import { handoverTemplate } from "../../../src/desk/seats/handover-text.ts";
import { readSeat } from "../../../src/desk/seats/seat.ts";
import { piSourceOf } from "../../../src/integrations/pi/records.ts";
import {
  requireConsumed,
  requireLiveSource,
  requireMainInPlace,
  requireSoleTakeover,
} from "../../../src/integrations/pi/replacement-rules.ts";
import { tryLock } from "../../../src/store/lock.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { MAIN } from "../../desk/staffed-shop.ts";
import { filledIn } from "../../support/handover.ts";
import { slowTest } from "../../support/size.ts";
import { piShop } from "./shop.ts";

const REQUEST = ".atdd-flow/handover-replacements/main%40shop.yaml";

/** The end of the path at which the disk is to be full. */
const disk = vi.hoisted(() => ({ fullAt: "" }));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const failing = (place) => (from, to) => {
    if (disk.fullAt && to.endsWith(disk.fullAt)) throw Object.assign(new Error("full"), { code: "ENOSPC" });
    place(from, to);
  };
  return { ...fs, renameSync: failing(fs.renameSync), linkSync: failing(fs.linkSync) };
});

function handOver({ store }) {
  const text = handoverTemplate(readSeat(store, MAIN), findHandover(store, MAIN)?.handover_id);
  return recordHandover(store, MAIN, filledIn(text)).handover_id;
}

/** A main seat whose Pi is ready to ask for its first replacement. */
async function readyMain() {
  const shop = piShop();
  const pane = shop.herdr.addPane({ cwd: shop.repo.path, agent: "pi" });
  const source = { pi_session: "s1", pi_session_path: shop.transcript("s1"), herdr_session: "forge", pane };
  const { pi_session, pi_session_path } = source;
  const runtime = {
    application: "herdr",
    addresses: { herdr: { session: "forge", pane } },
    pi_session,
    pi_session_path,
  };
  shop.seat("main", { role: "main", worktree: shop.repo.path, branch: "main", runtime });
  shop.task("one", { status: "todo", assignee: MAIN });
  await shop.ok(shop.authorize("A-1", source));

  return { shop, source, flags: { handover: handOver(shop), authorization: "A-1", "takeover-task": "one" } };
}

test("a first request is only created, asks Herdr nothing, and allows one launch", async () => {
  const { shop, source, flags } = await readyMain();
  const { ok, refused, replace, herdr } = shop;
  const other = { ...source, pi_session: "s2", pi_session_path: shop.transcript("s2") };
  await ok(shop.authorize("A-2", other));

  await refused(replace(source, { ...flags, handover: "H-0" }), "other-handover");
  await refused(replace(source, { ...flags, "takeover-task": "two" }), "no-takeover-task");
  await refused(replace(other, flags), "bad-authorization");
  await refused(replace(other, { ...flags, authorization: "A-2" }), "other-source");
  await refused([...replace(source, flags), "--supersede-consumed"], "no-request");
  const request = await ok(replace(source, flags));
  await refused(replace(source, flags), "exists");
  expect(herdr.calls()).toEqual([]);

  await refused(shop.adopt("A-1", source), "pane-occupied");
  shop.leave(source.pane);
  const { hint } = await refused(`pi runtime launch ${MAIN} --herdr-session forge`, "other-request");
  await refused(shop.adopt("A-2", other), "other-request");

  const { piSession } = await ok(hint.replace("deskmoot ", ""));
  expect(piSession).not.toBe("s1");
  expect(shop.receipt(MAIN).handover_replacement).toEqual({ request, successor_session: piSession });
  await refused(shop.adopt("A-1", source), "request-consumed");
});

test("a consumed request is archived and then swapped, and every failure keeps it", async () => {
  const { shop, source: first, flags } = await readyMain();
  const { ok, refused, read, write, herdr, desk } = shop;
  await ok(shop.replace(first, flags));
  shop.leave(first.pane);
  await ok(shop.adopt("A-1", first));

  const source = piSourceOf(shop.receipt(MAIN));
  shop.transcript(source.pi_session, source.pi_session_path);
  shop.leave(source.pane);
  await ok(`pi runtime launch ${MAIN} --herdr-session forge --resume`);
  await ok(shop.authorize("A-2", source));
  shop.task("one", { status: "in_progress", assignee: MAIN });
  shop.task("two", { status: "todo", assignee: MAIN });
  handOver(shop);
  const plain = shop.replace(source, {
    handover: handOver(shop),
    authorization: "A-2",
    "takeover-task": "two",
  });
  const again = [...plain, "--supersede-consumed"];

  herdr.forgetCalls();
  await refused(plain, "exists");
  await refused(again, "takeover-unfinished");
  expect(herdr.calls()).toEqual([]);
  shop.task("one", { assignee: MAIN });

  herdr.setPane(source.pane, { cwd: shop.home });
  await refused(again, "source-unproven");
  herdr.setPane(source.pane, { cwd: shop.repo.path });

  const rival = tryLock(join(desk, `${REQUEST}.lock`));
  await refused(again, "busy");
  rival.release();
  rmSync(join(desk, `${REQUEST}.lock`));

  const [request, receipt] = [read(join(desk, REQUEST)), read(shop.runtime(MAIN).launch_receipt)];
  const archive = join(desk, ".atdd-flow/handover-replacement-archive/main%40shop", digest(request, 64));
  for (disk.fullAt of ["launch-receipt.yaml", digest(request, 64)]) await refused(again, "disk-full");
  expect(readdirSync(dirname(archive))).toEqual([]);

  const before = shop.everything();
  disk.fullAt = REQUEST;
  expect((await shop.call(again)).error.code).toBe("disk-full");
  disk.fullAt = "";
  expect(shop.everything()).toEqual({ ...before, files: expect.arrayContaining(before.files) });
  expect(readdirSync(archive).sort()).toEqual(["launch-receipt.yaml", "request.yaml", "supersession.yaml"]);
  expect([read(`${archive}/request.yaml`), read(`${archive}/launch-receipt.yaml`)]).toEqual([
    request,
    receipt,
  ]);

  write({ [`${archive}/request.yaml`]: "other" });
  await refused(again, "archive-differs");
  write({ [`${archive}/request.yaml`]: request });

  const results = await Promise.all([1, 2, 3].map(() => shop.cli(again)));
  expect(results.map(({ status }) => status).sort()).toEqual([0, 1, 1]);
  expect(load(read(join(desk, REQUEST)))).toMatchObject({
    task: "two",
    supersession: {
      prior_request: { archive, task: "one", sha256: digest(request, 64) },
      prior_receipt: { sha256: digest(receipt, 64), successor_session: source.pi_session },
      live_source: { ...source, agent: "flow-main-shop" },
    },
  });
  const kept = before.files.filter(([file]) => file !== REQUEST);
  expect(shop.everything()).toEqual({ ...before, files: expect.arrayContaining(kept) });

  shop.leave(source.pane);
  await ok(shop.adopt("A-2", source));
  expect(shop.receipt(MAIN).tasks).toEqual(["two"]);
});

slowTest(
  "a real Pi that was only attached leaves on request, and its successor gets the handover",
  async () => {
    const shop = piShop();
    const { herdr, waitFor, desk } = shop;
    const model = await realAgent(shop, "pi", () => ({ say: "Noted." }));
    shop.put("models.yaml", {
      models: [{ id: "pi", executable: "pi", args: ["--model", "scripted/model"] }],
    });
    herdr.realPanes();

    const pane = herdr.addPane({
      cwd: shop.repo.path,
      env: { ATDD_WORKFLOW_ROOT: desk, ATDD_WORKFLOW_SEAT: MAIN },
    });
    const seen = () => herdr.run(["pane", "get", pane]).pane;
    await shop.ok(`bind ${MAIN} --application herdr --session forge --address ${pane} --wake native`);
    const args = [
      "--model",
      "scripted/model",
      "--extension",
      join(dirname(shop.program()), "pi-extension.mjs"),
    ];
    const start = [
      "herdr",
      "--session",
      "forge",
      "agent",
      "start",
      "first",
      "--kind",
      "pi",
      "--pane",
      pane,
      "--",
      ...args,
    ];
    expect((await shop.spawn(start).finished).status).toBe(0);
    await waitFor(() => seen().agent_status === "done", "the first turn to end");
    herdr.run(["agent", "prompt", pane, "Anything else?"]);
    await waitFor(
      () => JSON.stringify(model.exchanges).includes("Anything else?") && seen().agent_status === "done",
      "the second turn to end",
    );

    const path = seen().agent_session.value;
    const source = {
      pi_session: /_([^_]+)\.jsonl$/.exec(path)[1],
      pi_session_path: path,
      herdr_session: "forge",
      pane,
    };
    const handover = handOver(shop);
    shop.task("one", { status: "todo", assignee: MAIN });
    await shop.ok(shop.authorize("A-1", source));
    await shop.ok(shop.replace(source, { handover, authorization: "A-1", "takeover-task": "one" }));
    await waitFor(() => !seen().agent, "the source to leave");

    const { status, stderr } = await shop.cli(shop.adopt("A-1", source));
    expect(status, stderr).toBe(0);
    const briefed = await waitFor(
      () => model.exchanges.find((each) => JSON.stringify(each).includes(handover)),
      "the briefing",
    );
    expect(JSON.stringify(briefed)).not.toContain("Anything else?");
  },
  120_000,
);

const PLACE = { herdr_session: "forge", pane: "w1:p1" };
const SOURCE = { pi_session: "s2", pi_session_path: "/t/1_s2.jsonl", ...PLACE };
const TARGET = { ...PLACE, cwd: "/no/shop" };
const SEAT = { address: MAIN, role: "main", project: "shop", branch: "main", worktree: "/no/shop" };

function codeOf(rule) {
  try {
    rule();
    return "allowed";
  } catch (error) {
    return error.code;
  }
}

test.for([
  [{}, {}, "allowed"],
  [{ role: "driver" }, {}, "wrong-role"],
  [{ branch: "side" }, {}, "misplaced"],
  [{ worktree: "/no/other" }, {}, "misplaced"],
  [{}, { cwd: "/no/other" }, "other-cwd"],
  [{}, { pane: "w1:p2" }, "other-pane"],
  [{}, { herdr_session: "old" }, "other-pane"],
])("the place of a replacement: %j, %j", ([seat, target, code]) => {
  const move = { source: SOURCE, target: { ...TARGET, ...target } };
  const project = { project: "shop", repository: "/no/shop" };
  expect(codeOf(() => requireMainInPlace(project, { ...SEAT, ...seat }, move))).toBe(code);
});

test.for([
  [[{}], "allowed"],
  [[{}, { id: "b", status: "done" }], "allowed"],
  [[{}, { id: "b" }], "no-takeover-task"],
  [[{ status: "in_progress" }], "no-takeover-task"],
  [[{ depends_on: ["b"] }], "no-takeover-task"],
  [[{ assignee: "driver.cart@shop" }], "no-takeover-task"],
  [[{ coordinator: "coordinator.pay@shop" }], "no-takeover-task"],
])("the takeover task: %j", ([changes, code]) => {
  const tasks = changes.map((change) => ({
    id: "a",
    status: "todo",
    assignee: MAIN,
    coordinator: MAIN,
    ...change,
  }));
  expect(codeOf(() => requireSoleTakeover(SEAT, "a", tasks))).toBe(code);
});

const PRIOR = {
  seat: MAIN,
  task: "a",
  target: TARGET,
  handover: { id: "h1", sha256: digest("one", 64) },
  authorization: { id: "A-1" },
};
const receiptOf = (request, successor_session = "s2") => ({
  seat: MAIN,
  ...SOURCE,
  handover_replacement: { request, successor_session },
});
const MOVED = { ...PRIOR, target: { ...TARGET, cwd: "/no/other" } };

test.for([
  ["all is in order", {}, "allowed"],
  ["a rejected task", { task: { status: "rejected" } }, "allowed"],
  ["a task in review", { task: { status: "review" } }, "takeover-unfinished"],
  ["a lost task", { task: undefined }, "takeover-unfinished"],
  ["no receipt", { receipt: undefined }, "not-consumed"],
  ["another request's receipt", { receipt: receiptOf({ ...PRIOR, task: "b" }) }, "not-consumed"],
  ["another successor", { receipt: receiptOf(PRIOR, "s9") }, "not-consumed"],
  ["a rebound seat", { bound: { ...SOURCE, pane: "w1:p2" } }, "not-consumed"],
  ["a moved checkout", { prior: MOVED, receipt: receiptOf(MOVED) }, "misplaced"],
  ["an unrelated handover", { handover: { handover_id: "h2", supersedes: "none" } }, "other-lineage"],
  ["an altered handover", { handover: { handover_id: "h1", text: "two" } }, "other-lineage"],
])("a supersession with %s", ([, change, code]) => {
  const next = { ...PRIOR, source: SOURCE, authorization: { id: "A-2" } };
  const handover = { handover_id: "h2", supersedes: "h1" };
  const past = { prior: PRIOR, task: { status: "done" }, receipt: receiptOf(PRIOR), bound: SOURCE, handover };
  expect(codeOf(() => requireConsumed(next, { ...past, ...change }))).toBe(code);
});

const inSession = (id) => ({ agent_session: { kind: "path", value: `/t/1_${id}.jsonl` } });

test.for([
  ["a session newer than the bound one", [{}], 1, "allowed"],
  ["an empty pane", [], 0, "source-unproven"],
  ["another agent", [{ agent: "claude" }], 1, "source-unproven"],
  ["another transcript", [inSession("s3")], 1, "source-unproven"],
  ["another folder", [{ cwd: "/no/other" }], 1, "source-unproven"],
  ["two processes", [{}], 2, "source-unproven"],
  ["a second writer", [{}, { pane_id: "w2:p1" }], 1, "source-unproven"],
  ["the bound session elsewhere", [{}, { pane_id: "w2:p1", ...inSession("s1") }], 1, "source-unproven"],
])("the live source with %s", ([, changes, count, code]) => {
  const agents = changes.map((change) => ({
    pane_id: "w1:p1",
    agent: "pi",
    cwd: "/no/shop",
    ...inSession("s2"),
    ...change,
  }));
  const processes = { foreground_processes: Array(count).fill({ pid: 1, name: "pi" }) };
  expect(
    codeOf(() => requireLiveSource({ source: SOURCE, target: TARGET }, "s1", { agents, processes })),
  ).toBe(code);
});
