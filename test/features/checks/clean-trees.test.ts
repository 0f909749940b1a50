import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedShop } from "../run/scripted-shop.ts";

const worktreesOf = (shop) => shop.repo.git("worktree", "list").trim().split("\n");

test("each check has a tree of its own, which is torn down and removed", async () => {
  const shop = scriptedShop();
  await shop.run();
  const log = join(shop.root, "log");
  shop.amend("shop/project.yaml", { setup: `echo up >> ${log}`, teardown: `echo down >> ${log}` });

  const checks = ["--check", "test ! -e left && touch left", "--check", "test ! -e left"];
  const run = await shop.json(["run", "Fix it", ...checks, "--merge"]);
  expect(run).toMatchObject({ outcome: "merged", rounds: 1 });
  // The trial, the driver's worktree and two checks.
  expect(shop.read("log").trim().split("\n").toSorted().join(" ")).toBe("down down down down up up up up");
  expect(worktreesOf(shop).filter((line) => line.includes("/.run-"))).toEqual([]);
});

test("a file that the driver changed is no newer in the check than those after it, as in a clone", async () => {
  const shop = scriptedShop({ files: { "parser.c": "", "parser.y": "", "z.out": "" } });
  shop.next("coder", "sleep 0.3; echo rule > parser.y");
  const check = ["--check", "test ! parser.y -nt z.out"];
  expect(await shop.json(["run", "Add a rule", ...check, "--rounds", "1"])).toMatchObject({
    outcome: "ready",
  });
});

test("neither a link into the checkout nor a folder above the worktrees makes a check pass", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "node_modules\n.trees\n" } });
  shop.write({ "shop/node_modules/dep/index.js": "" });
  await shop.run();
  shop.amend("shop/project.yaml", { worktree_root: join(shop.repo.path, ".trees") });

  shop.next("coder", `echo 'require("dep")' > app.js`);
  const above = await shop.json([
    "run",
    "Use it",
    "--check",
    "test ! -e app.js || node app.js",
    "--rounds",
    "1",
  ]);
  expect(above.outcome).toBe("failed");

  shop.next("coder", `ln -s ${shop.repo.path}/limit.txt link`);
  const linked = await shop.json([
    "run",
    "Link it",
    "--check",
    "test ! -L link || cat link",
    "--rounds",
    "1",
  ]);
  expect(linked.outcome).toBe("failed");
});

test("an install that reads only manifests runs while the driver works, and again if one changes", async () => {
  const lockfile = { name: "shop", lockfileVersion: 3, packages: { "": { name: "shop" } } };
  const manifest = { name: "shop", scripts: { test: "true" } };
  const shop = scriptedShop({
    files: { "package.json": JSON.stringify(manifest), "package-lock.json": JSON.stringify(lockfile) },
  });
  await shop.json(["run", "Try the base"]);

  const npm = join(shop.bin, "npm");
  const log = join(shop.root, "installs");
  const real = (await shop.spawn(["readlink", npm]).finished).stdout.trim();
  rmSync(npm);
  shop.write({ "spy.sh": `#!/bin/sh\n${real} "$@" || exit\n[ $1 != ci ] || echo "$PWD" >> ${log}\n` });
  await shop.spawn(["chmod", "+x", join(shop.root, "spy.sh")]).finished;
  symlinkSync(join(shop.root, "spy.sh"), npm);

  const installs = async (edit) => {
    shop.write({ installs: "" });
    shop.next("coder", `until grep -q spare ${log}; do sleep 0.05; done; ${edit}`);
    expect((await shop.json(["run", "Change it"])).outcome).toBe("ready");
    return shop.read("installs").match(/\.run-/g).length;
  };
  expect(await installs("echo more > note.md")).toBe(1);
  expect(await installs("echo >> package.json")).toBe(2);
});
