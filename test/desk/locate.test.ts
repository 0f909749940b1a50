import { join } from "node:path";
import { expect, test } from "vitest";
import { createDesk } from "../../src/desk/create.ts";
import { locateDesk } from "../../src/desk/locate.ts";
import { addToPortfolio, findPortfolio } from "../../src/desk/portfolio.ts";
import { readSettings } from "../../src/desk/settings.ts";
import { Store } from "../../src/store/store.ts";
import { scratch } from "../support/scratch.ts";

test("the Desk is the one named, else the nearest upward, else the default", () => {
  const { root, home, desk, env, write } = scratch();
  write({ "team/desk.yaml": "desk: team\n", "team/a/b/file": "" });
  const cwd = join(root, "team/a/b");
  const named = { ...env, ATDD_WORKFLOW_ROOT: home };

  expect(locateDesk({ root: "..", cwd, env: named }).root).toBe(join(root, "team/a"));
  expect(locateDesk({ cwd, env: named })).toEqual({ root: home, exists: false, isDefault: false });
  expect(locateDesk({ cwd, env })).toEqual({ root: join(root, "team"), exists: true, isDefault: false });
  expect(locateDesk({ cwd: home, env })).toEqual({ root: desk, exists: false, isDefault: true });
  expect(locateDesk({ cwd: home, env: { HOME: home, XDG_DATA_HOME: "relative" } }).root).toBe(desk);
});

test("a worktree's copy of a tracked Desk is never used", () => {
  const world = scratch();
  const shop = world.repository({ "plans é/desk.yaml": "desk: plans\n" });
  shop.git("worktree", "add", "--quiet", "../linked");
  const from = (folder) => locateDesk({ cwd: join(world.root, "linked", folder), env: world.env }).root;

  expect(from("plans é")).toBe(join(shop.path, "plans é"));

  shop.commit({ "plans é": null });
  expect(() => from("plans é")).toThrow(/worktree's copy, and the main checkout has none at .*shop\/plans é/);

  world.write({ "linked/own/desk.yaml": "desk: own\n" });
  expect(from("own")).toBe(join(world.root, "linked/own"));
});

test("nor is a worktree's copy of a Desk that is a submodule", () => {
  const world = scratch();
  const plans = world.repository({ "desk.yaml": "desk: plans\n" }, { name: "plans" });
  const shop = world.repository();
  const submodule = ["-c", "protocol.file.allow=always", "submodule", "--quiet"];
  shop.git(...submodule, "add", plans.path, "desk");
  shop.commit({});
  shop.git("worktree", "add", "--quiet", "../linked");
  world.checkout("linked").git(...submodule, "update", "--init");

  for (const cwd of [join(shop.path, "desk"), join(world.root, "linked/desk")]) {
    expect(locateDesk({ cwd, env: world.env }).root).toBe(join(shop.path, "desk"));
  }
});

test("a Desk is made once, and Git ignores its local files", () => {
  const world = scratch();
  const plans = world.repository({ ".gitignore": "mine\r\n.deskmoot/" }, { name: "plans" });

  expect([createDesk(plans.path), createDesk(plans.path)]).toEqual([true, false]);
  expect(readSettings(new Store(plans.path)).desk).toBe("plans");
  expect(plans.read(".gitignore")).toMatch(/^mine\r\n\.deskmoot\/\r\n(\.(?!deskmoot)\S+\r\n){3}$/);
  expect(plans.git("status", "--porcelain")).toBe(" M .gitignore\n?? desk.yaml");
});

test("the oldest Desks open under their site's name", () => {
  const world = scratch();
  const desk = new Store(world.root);
  expect(() => readSettings(desk)).toThrow(/There is no Desk/);

  world.write({
    "coordination.yaml": "{schema: atdd-workflow/coordination/v2,site: 2026,application: herdr}",
  });
  expect(createDesk(world.root)).toBe(false);
  expect(readSettings(desk).desk).toBe("2026");
});

test("the portfolio gains only new agents, and refuses two of one id", () => {
  const world = scratch();
  const desk = new Store(world.root);
  const byHand =
    "models: # strongest first\n  - { id: a, runtime: Command, executable: sh, args: [-n, 010] }\n";
  world.write({ "models.yaml": byHand });

  addToPortfolio(
    desk,
    ["a", "b"].map((id) => ({ id, executable: id })),
  );
  expect(world.read("models.yaml")).toContain("# strongest first");
  expect(findPortfolio(desk).models).toEqual([
    { id: "a", runtime: "command", executable: "sh", args: ["-n", "010"] },
    { id: "b", executable: "b" },
  ]);

  world.write({ "models.yaml": `${byHand}  - { id: a, executable: b }\n` });
  expect(() => findPortfolio(desk)).toThrow(/models.yaml:3: .*a is taken/);
});
