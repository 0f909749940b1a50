import { expect, test } from "vitest";
import { filledIn } from "../../support/handover.ts";
import { DRIVER, staffedDesk } from "./staffed-desk.ts";

const THREAD = { id: "T-a", participants: ["main@shop", DRIVER], subject: "Limits", task: "shop/limit" };
const REQUEST = {
  id: "M-a",
  from: "main@shop",
  to: "all",
  expects_result: true,
  created_at: "2026-01-01T00:00:00Z",
};

function checkpoint(seat, status) {
  return { seat, status, updated_at: "2026-01-01", summary: "Half done.", next_action: "Test it." };
}

test("status and its views lead with what needs attention, in order", async () => {
  const { cli, put } = staffedDesk({
    "shop/a-free": {},
    "shop/b-doubt": { status: "in_progress", assignee: "driver.doubt@shop" },
    "shop/c-later": { depends_on: ["limit"] },
    "shop/d-halt": { status: "in_progress", assignee: "driver.halt@shop" },
    "shop/e-judge": { status: "review", assignee: DRIVER },
    "shop/f-stuck": { blocker: "No password" },
    "shop/limit": { status: "in_progress", assignee: DRIVER },
    "shop/next": { assignee: DRIVER, depends_on: ["old"] },
    "shop/old": { status: "superseded" },
    "blog/post": {},
  });
  put("work/shop/seats/driver.halt/checkpoint.yaml", checkpoint("driver.halt@shop", "blocked"));
  put("work/shop/seats/driver.doubt/checkpoint.yaml", checkpoint("driver.doubt@shop", "unverified"));
  put("threads/T-a/thread.yaml", THREAD);
  put("threads/T-a/M-a.yaml", { ...REQUEST, body: "How many?" });
  const concerns = async (view) =>
    (await cli(`status ${view} --json`)).json.attention.map(({ kind, subject }) => `${kind} ${subject}`);

  expect(await concerns("project shop")).toEqual([
    "blocked shop/f-stuck",
    "review shop/e-judge",
    "seat-blocked shop/d-halt",
    "waiting shop/c-later",
    "seat-unverified shop/b-doubt",
    "unassigned shop/a-free",
    "owed M-a",
  ]);
  expect(await concerns(`seat ${DRIVER}`)).toEqual(["review shop/e-judge", "owed M-a"]);
  expect(await concerns("task shop limit")).toEqual(["owed M-a"]);
  expect(await concerns("thread T-a")).toEqual(["owed M-a"]);

  for (const view of ["--all", "project shop", "task shop limit", `seat ${DRIVER}`, "thread T-a"]) {
    expect((await cli(`status ${view}`)).stdout, view).toMatch(/^Needs attention\n/);
  }
  const { stdout } = await cli("status");
  expect(stdout).toMatch(/In flight\n {2}shop\/limit .*\n.*\n\nReady to start\n {2}shop\/next /);
  expect(stdout).not.toContain("shop/old");
  expect((await cli("status --all")).stdout).toMatch(/shop\/old +superseded/);
});

test("following the last line of `open` takes a seat through its work", async () => {
  const { cli, put } = staffedDesk({ "shop/limit": { assignee: DRIVER, body: "At most\u001b[2J ten." } });
  put("work/shop/seats/driver.cart/checkpoint.yaml", checkpoint(DRIVER, "active"));
  put("threads/T-a/thread.yaml", THREAD);
  put("threads/T-a/M-a.yaml", { ...REQUEST, body: "How many?" });
  const template = await cli(`handover ${DRIVER} --template`);
  await cli(`handover ${DRIVER} --file -`, { input: filledIn(template.stdout) });

  const { stdout } = await cli(`open ${DRIVER}`);
  for (const part of [
    "delivery/cart",
    "most\\x1b[2J ten",
    "1. [ ] It works",
    "Half done.",
    "HANDOVER",
    "How many?",
  ]) {
    expect(stdout).toContain(part);
  }

  for (const expected of ["task start", "task prove", "task review", "result"]) {
    const command = (await cli(`open ${DRIVER}`)).stdout.trimEnd().split("\n").at(-1).trim();
    expect(command).toContain(`deskmoot ${expected} `);
    const typed = command
      .replace("deskmoot ", "")
      .replace("--run '<command>'", "--proof 4f1c2ab")
      .replace("<result>", "Done");
    expect((await cli(typed)).status, typed).toBe(0);
  }
  expect((await cli(`open ${DRIVER} --json`)).json.next.command).toBe(`deskmoot inbox ${DRIVER} --wait`);
  expect((await cli("open main@shop --json")).json.next.command).toBe(
    "deskmoot task done shop/limit --by main@shop",
  );

  put("work/shop/seats/driver.cart/handover.yaml", "text: [");
  expect((await cli(`open ${DRIVER}`)).stdout).toMatch(/Unreadable\n.*handover.yaml:\d/);
  expect((await cli("open driver.crat@shop")).stderr).toContain(`Did you mean ${DRIVER}?`);
});

test("a killed discard shows as interrupted", async () => {
  const { cli, put } = staffedDesk({ "shop/limit": { discarded: { at: "2026-01-01" } } });
  const root = {
    schema: "deskmoot/root/v1",
    id: "run-1",
    flow: "discard",
    title: "Discard",
    machine: "here",
  };
  put(".deskmoot/machine", "here\n");
  put("jobs/run-1.yaml", { ...root, project: "shop", task: "limit", created_at: "2026-01-01", options: {} });

  const { attention } = (await cli("status --json")).json;
  expect(attention).toMatchObject([{ kind: "interrupted", next: "deskmoot resume run-1" }]);
});

test("doctor examines mail, handovers, aliases, placement and dependencies", async () => {
  const { cli, put, seat } = staffedDesk({ "shop/a": { depends_on: ["b"] }, "shop/b": {} });
  const entries = [{ thread: "T-a", message: "M-never", created_at: "2026-01-01T00:00:00Z" }];
  const queue = `.atdd-flow/pi-inbox/${encodeURIComponent(DRIVER)}`;
  put("threads/T-a/thread.yaml", THREAD);
  put(`${queue}/queue.yaml`, { head: "S-M-never", tail: "S-M-never" });
  put(`${queue}/pending/S-M-never.yaml`, { entries });
  expect((await cli("doctor --json")).json.ok).toBe(true);

  put("desk.yaml", {
    desk: "desk",
    aliases: { "x@shop": "y@shop", "y@shop": "x@shop", "z@shop": "no@shop" },
  });
  put("work/shop/tasks/b.yaml", {
    title: "b",
    status: "todo",
    coordinator: "main@shop",
    done_when: [],
    depends_on: ["a"],
  });
  put("work/shop/seats/driver.cart/handover.yaml", "text: [");
  put("threads/T-a/M-torn.yaml", "id: M-torn\n<<<<<<< ours\n");
  put("threads/T-b/M-b.yaml", { ...REQUEST, body: "Done.", in_reply_to: "M-lost" });
  seat("coordinator.a.b", "coordinator", "integration/a.b");

  const { status, stdout } = await cli("doctor");
  expect(status).toBe(1);
  for (const finding of [
    /fault .*handover.yaml:\d/,
    /fault .*M-torn.yaml:2/,
    /fault .*shop\/b → shop\/a → shop\/b/,
    /fault .*alias x@shop .*cycle/,
    /warning .*no@shop, which is no seat/,
    /warning .*coordinator.a.b@shop is unprojected/,
    /warning .*T-b has messages, but no record/,
    /warning .*M-b replies to M-lost/,
  ]) {
    expect(stdout).toMatch(finding);
  }
});

test.skipIf(process.platform === "darwin")("doctor names files that macOS would take for one", async () => {
  const { cli } = staffedDesk({ "shop/pay": {}, "shop/Pay": {} });
  expect((await cli("doctor")).stdout).toMatch(/fault +Pay.yaml and pay.yaml .* letter case/);
});

test("the guide names only commands that exist", async () => {
  const { cli } = staffedDesk({});
  const names = (await cli("guide")).stdout.match(/(?<=deskmoot )[a-z]+( [a-z]+\b(?= [<-]))?/g);
  expect(names.length).toBeGreaterThan(10);
  for (const name of new Set(names)) {
    expect((await cli(`${name} --help`)).stdout, name).toContain(`Usage\n  deskmoot ${name}`);
  }
});
