import { join } from "node:path";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { deskWithTasks } from "../../apps/cli/tasks.ts";
import { scratch } from "../../support/scratch.ts";

test("with no Desk, the views say how to start and create nothing", async () => {
  const { cli, exists, desk } = scratch();

  expect(await cli("status")).toMatchObject({ status: 0, stdout: expect.stringContaining("deskmoot run") });
  expect((await cli("job list --json")).json).toEqual([]);
  expect((await cli("doctor")).status).toBe(0);
  expect(exists(desk)).toBe(false);
});

test("status leads with what waits for a person, and counts only a live task's latest run", async () => {
  const run = (root) => ({ root, target: "main" });
  const { cli, write, desk } = deskWithTasks({
    "shop/asks": { status: "in_progress", blocker: "Which limit?", run: run("run-1") },
    "shop/red": { status: "in_progress", run: run("run-2") },
    "shop/cut": { status: "in_progress", run: run("run-3") },
    "shop/good": { status: "review", run: run("run-5") },
    "shop/over": { status: "done", run: run("run-6") },
    "shop/dropped": { status: "review", run: run("run-7"), discarded: { at: "2026-01-01" } },
    "shop/returned": { status: "in_progress", run: run("run-8") },
    "shop/stuck": { blocker: "No\u001b[2J password" },
    "shop/torn": "title: Torn\nstatus: finished\ncoordinator: main@shop\ndone_when: []\n",
  });
  const ready = { outcome: "ready", hint: "deskmoot task land shop/good" };
  const ends = [
    ["asks", { outcome: "paused", reason: "Which limit?", hint: "deskmoot resume run-1 answer 5" }],
    ["red", { outcome: "failed", reason: "The check is red." }],
    ["cut", undefined],
    ["good", { outcome: "failed", reason: "An earlier run." }],
    ["good", ready],
    ["over", ready],
    ["dropped", ready],
    ["returned", ready],
  ];
  write({ [join(desk, ".deskmoot/machine")]: "here\n" });
  for (const [index, [task, end]] of ends.entries()) {
    const id = `run-${index + 1}`;
    const root = {
      schema: "deskmoot/root/v1",
      id,
      flow: "deliver",
      title: task,
      machine: "here",
      options: {},
    };
    const record = { ...root, project: "shop", task, created_at: `2026-01-0${index + 1}`, end };
    write({ [join(desk, "jobs", `${id}.yaml`)]: dump(record, { skipInvalid: true }) });
  }

  const { status, stdout } = await cli("status");
  expect(status).toBe(0);
  expect(stdout.replaceAll(desk, "<desk>")).toMatchInlineSnapshot(`
    "Needs attention
      paused  shop/asks  asks
        Which limit?
        deskmoot resume run-1 answer 5
      failed  shop/red  red
        The check is red.
        deskmoot resume run-2
      interrupted  shop/cut  cut
        deskmoot resume run-3
      ready to land  shop/good  good
        deskmoot task land shop/good
      blocked  shop/stuck  stuck
        No\\x1b[2J password
        deskmoot task unblock shop/stuck --by main@shop
      unreadable  <desk>/work/shop/tasks/torn.yaml:2
        The field status must be ("todo" | "in_progress" | "review" | "done" | "superseded" | "rejected"), not "finished".
        deskmoot doctor

    In flight
      shop/returned  in_progress  proof:0/1  returned

    Tasks: 1 todo, 4 in progress, 1 review, 1 done, 1 discarded. Runs: 8. Projects: 1.
    "
  `);
});

test("a long list is cut in the text, and whole in JSON", async () => {
  const names = Array.from({ length: 12 }, (_, index) => `shop/t${index}`);
  const { cli } = deskWithTasks(Object.fromEntries(names.map((name) => [name, { blocker: "Waiting" }])));

  expect((await cli("status")).stdout).toContain("and 2 more blocked");
  expect((await cli("status --json")).json.attention).toHaveLength(12);
});
