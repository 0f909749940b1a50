import { join } from "node:path";
import { expect, test } from "vitest";
import { findPortfolio } from "../../src/desk/portfolio.ts";
import { expectRefusals, shop } from "./seats-world.ts";

test("a project is set up, given roles by hand, and staffed", async () => {
  const world = shop();
  const { ok, repository, trees } = world;
  await ok("project init app");
  await ok(`project configure app --repository . --worktree-root ${trees}`);
  expect(world.record("work/app/project.yaml")).toMatchObject({
    repository: repository.path,
    worktree_root: trees,
  });

  world.put(
    "work/app/project.yaml",
    [
      "# Ours",
      `repository: ${repository.path}`,
      "project: app",
      "roles:",
      "  coordinator: { address: coordinator@{project}, branch: main, worktree: '{repository}' }",
      "  driver: { address: driver.{name}@{project}, branch: delivery/{name}, base: main, worktree: '{worktree_root}/{name}' }",
      "",
    ].join("\r\n"),
  );
  expect(await ok("project list")).toContain(`app   ${repository.path}`);
  await ok(`project configure app --worktree-root ${trees}`);
  expect(world.read(join(world.desk, "work/app/project.yaml"))).toContain("# Ours\r\n");

  expect(await ok(`spawn app coordinator main --worktree ${repository.path}`)).toBe("coordinator@app");
  expect(await ok("spawn app driver cart")).toBe("driver.cart@app");
  expect(world.checkout("trees/cart").git("branch", "--show-current")).toBe("delivery/cart");

  world.put("desk.yaml", { desk: "desk", aliases: { cart: "driver.cart@app" } });
  await ok("describe cart --purpose 'Owns the cart'");
  await ok("checkpoint cart --summary Half --next Tax --status blocked --references a,b");
  await ok("checkpoint cart --summary Done --next Review");
  const checkpoint = world.record("work/app/seats/driver.cart/checkpoint.yaml");
  expect(checkpoint).toMatchObject({ seat: "driver.cart@app", status: "active", next_action: "Review" });
  expect(checkpoint).not.toHaveProperty("references");
  expect(await ok("address-book")).toMatch(/operator@desk.*\n.*\ndriver.cart@app +Owns the cart +also cart/);
});

test("refusals change no project, seat, branch or worktree", async () => {
  const world = shop({
    roles: {
      odd: { address: "odd@{project}", branch: "{colour}" },
      far: { address: "far@other", branch: "far" },
      late: { address: "late@{project}", branch: "late", base: "nowhere" },
    },
  });
  world.repository.commit({ "src/a.js": "" });
  world.agents({ one: "true" });
  await world.staff("driver cart");

  await expectRefusals(world, {
    "project init shop": "exists",
    "project init Shop": "name-taken",
    "project init a@b": "bad-name",
    "project configure shop --repository src --worktree-root elsewhere": "no-repository",
    "project configure shop --repository ..": "no-repository",
    "project configure shop --repository . --repository .": "usage",
    "project configure shop --repository --worktree-root x": "usage",
    "project configure shop --colour red": "usage",
    "spawn shop driver cart": "exists",
    "spawn shop driver Cart": "name-taken",
    "spawn shop coordinator cart": "path-taken",
    "spawn shop driver ../out": "bad-name",
    "spawn shop driver a..b": "bad-name",
    "spawn shop driver x --agent pi": "portfolio-decides",
    "spawn shop constructor x": "not-found",
    "spawn shop odd x": "bad-role",
    "spawn shop far x": "bad-role",
    "spawn shop late x": "no-base",
    "checkpoint driver.none@shop --summary a --next b": "not-found",
    "describe driver.none@shop --purpose a": "not-found",
  });
  const asDriver = { env: { ATDD_WORKFLOW_SEAT: "driver.cart@shop" } };
  await expectRefusals(world, { "spawn shop driver x": "not-allowed" }, asDriver);
});

test("misplaced seats are listed as unprojected, and left as they are", async () => {
  const world = shop();
  const lines = [
    "main x",
    "coordinator main",
    "coordinator pay",
    "coordinator a.b",
    "coordinator off --branch other",
    "driver in --worktree .",
  ];
  await world.staff(...lines);
  const before = world.state();

  expect((await world.ok("project configure shop --repository .")).split("\n")).toEqual([
    expect.stringMatching(/^unprojected {2}coordinator.a.b@shop: .*nested/),
    expect.stringMatching(/^unprojected {2}coordinator.off@shop: .*integration\/off/),
    expect.stringMatching(/^unprojected {2}driver.in@shop: .*linked worktree/),
    "shop  configured",
  ]);
  expect(world.state()).toEqual(before);
  expect((await world.ok("seat list")).match(/unprojected/g)).toHaveLength(3);
});

test("without a portfolio, a run uses the seat's own agent through the executables", async () => {
  const world = shop();
  world.write({
    "tools/mine": `#!/bin/sh\n[ "$DESKMOOT_ACTION" = implement ] && echo mine > by.txt\necho '{"decision":"approved","summary":"Fine"}'\n`,
  });
  world.put("desk.yaml", {
    desk: "desk",
    executables: { mine: join(world.root, "tools/mine"), pi: join(world.root, "tools/mine") },
  });
  await world.staff("main x");
  await world.ok("spawn shop driver cart --agent mine");
  expect(await world.ok("init")).toContain("Agents: mine, pi");

  world.put("desk.yaml", { desk: "desk", executables: { mine: join(world.root, "tools/mine") } });
  world.task("cart", "main@shop", { assignee: "driver.cart@shop" });
  await world.ok("run --task shop/cart --check 'test -f by.txt' 'Write it'");
  expect(world.repository.git("show", "delivery/cart:by.txt")).toBe("mine");
  expect(world.exists(join(world.desk, "models.yaml"))).toBe(false);
});

test("a model migration must lead to one exact, enabled Pi model", () => {
  const { put, store } = shop();
  const read = (fields, mapping = { "old/model": "strong" }) => {
    const strong = { id: "strong", executable: "pi", args: ["--provider", "p", "--model", "m"], ...fields };
    put("models.yaml", { models: [strong], model_migrations: { restore: mapping } });
    return () => findPortfolio(store);
  };

  expect(read({})()?.model_migrations).toEqual({ restore: { "old/model": "strong" } });
  expect(read({}, { model: "strong" })).toThrow("<provider>/<model>");
  expect(read({}, { "old/model": "weak" })).toThrow("there is no weak");
  expect(read({ enabled: false })).toThrow("switched off");
  expect(read({ executable: "claude" })).toThrow("runs Pi");
  for (const args of [
    "--model m",
    "--provider p --model",
    "--provider p --model m*",
    "--provider p --model m --model n",
  ]) {
    expect(read({ args: args.split(" ") })).toThrow("exactly one --provider and one --model");
  }
});
