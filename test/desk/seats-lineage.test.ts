import { realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { governedBaseFor } from "../../src/desk/seats/lineage.ts";
import { createSeat } from "../../src/desk/seats/seat.ts";
import { expectRefusals, shop } from "./seats-world.ts";

test("a task's driver starts at its coordinator's exact head, whatever the trunk is called", async () => {
  const world = shop({ trunk: "master" });
  await world.staff("main x", "coordinator pay");
  const commit = world.checkout("trees/pay").commit({ "pay.js": "" });
  world.task("cards", "coordinator.pay@shop");
  world.task("docs", "main@shop");

  expect(await world.ok("spawn shop driver cards --task cards")).toBe(
    "driver.cards@shop  assigned cards  return integration/pay",
  );
  const governed_base = { coordinator: "coordinator.pay@shop", branch: "integration/pay", commit };
  expect(world.record("work/shop/tasks/cards.yaml")).toMatchObject({
    assignee: "driver.cards@shop",
    governed_base,
  });
  expect(world.checkout("trees/cards").git("rev-parse", "HEAD")).toBe(commit);
  expect(await world.ok("spawn shop driver docs --task docs")).toMatch(/return master$/);

  const baseOf = (driver) => governedBaseFor(world.store, "shop", "coordinator.pay@shop", driver);
  expect(await baseOf("driver.cards@shop")).toEqual(governed_base);
  expect(await baseOf("driver.docs@shop")).toBeUndefined();
  expect(await baseOf("driver.none@shop")).toBeUndefined();
});

test("it refuses to reuse history, and any unsound lineage", async () => {
  const world = shop();
  const seats = [
    "main x",
    "coordinator main",
    "coordinator a.b",
    "coordinator dirty",
    "coordinator stale",
    "coordinator off --branch off",
    "driver old",
  ];
  await world.staff(...seats);
  createSeat(world.store, {
    address: "main@other",
    role: "main",
    project: "other",
    branch: "main",
    worktree: world.repository.path,
  });
  world.write({ "trees/dirty/loose.txt": "", "trees/folder/notes.txt": "" });
  world.checkout("trees/stale").git("switch", "--detach");
  world.repository.git("branch", "delivery/branch");

  for (const name of ["a.b", "dirty", "stale", "off"]) world.task(name, `coordinator.${name}@shop`);
  world.task("generic", "coordinator@shop");
  world.task("far", "main@other");
  world.task("free", "main@shop");
  world.task("taken", "main@shop", { assignee: "driver.old@shop" });
  world.task("over", "main@shop", { status: "done" });

  await expectRefusals(world, {
    "spawn shop driver x --task a.b": "nested-lineage",
    "spawn shop driver x --task dirty": "dirty-lineage",
    "spawn shop driver x --task stale": "stale-lineage",
    "spawn shop driver x --task off": "invalid-lineage",
    "spawn shop driver x --task generic": "generic-lineage",
    "spawn shop driver x --task far": "cross-project-lineage",
    "spawn shop driver x --task taken": "already-assigned",
    "spawn shop driver x --task over": "wrong-status",
    "spawn shop driver old --task free": "exists",
    "spawn shop driver folder --task free": "exists",
    "spawn shop driver branch --task free": "exists",
    "spawn shop driver x --task free --branch b": "derived-placement",
    "spawn shop coordinator x --task free": "not-a-driver",
  });
});

/** Runs `script` once, right after Git has added the next worktree. */
function afterWorktreeAdd(world, script) {
  const git = realpathSync(join(world.bin, "git"));
  const done = join(world.root, "done");
  world.write({ "bin/git": null });
  world.write({
    "bin/git": `#!/bin/sh
${git} "$@" || exit
case "$*" in *"worktree add"*) [ -e ${done} ] || { : > ${done}; ${script}; };; esac
`,
  });
}

test("a tip that moves meanwhile takes the new worktree back", async () => {
  const world = shop();
  await world.staff("main x");
  world.task("cart", "main@shop");
  afterWorktreeAdd(world, "git commit --quiet --allow-empty --message Moved");

  const { stderr } = await world.cli("spawn shop driver cart --task cart");
  expect(stderr).toContain("main moved meanwhile");
  expect(world.repository.git("branch", "--list", "delivery/*")).toBe("");
  expect(world.exists("trees/cart")).toBe(false);
  await world.ok("spawn shop driver cart --task cart");
});

test.each(["", "--task cart"])("a killed spawn %s can be repeated", async (flag) => {
  const world = shop();
  await world.staff("main x");
  world.task("cart", "main@shop");
  afterWorktreeAdd(world, `until [ -e ${world.root}/killed ]; do sleep 0.05; done`);

  const { child } = world.start(`spawn shop driver cart ${flag}`);
  await world.waitFor(() => world.exists("done"), "the worktree to be added");
  child.kill("SIGKILL");
  world.write({ killed: "" });

  expect(world.exists("trees/cart")).toBe(true);
  expect(await world.ok(`spawn shop driver cart ${flag}`)).toContain("driver.cart@shop");
  expect(world.repository.git("worktree", "list")).toMatch(/\[delivery\/cart\]$/);
});
