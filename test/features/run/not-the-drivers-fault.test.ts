import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { installed, shopWith } from "../../ecosystems/shop.ts";
import { workshop } from "../workflows/workshop.ts";
import { FIX, scriptedShop } from "./scripted-shop.ts";

test("an install that fails by chance is made again, and one without a network pauses", async () => {
  const shop = scriptedShop();
  const faults = `${shop.root}/faults`;
  const setup = `[ -f done.md ] && [ -s ${faults} ] || exit 0; head -1 ${faults}; tail -n +2 ${faults} > rest; mv rest ${faults}; exit 1`;

  shop.write({ faults: "bad luck\n" });
  shop.next("coder", "touch done.md");
  expect(await shop.run("--setup", setup, "--rounds", "1")).toMatchObject({ outcome: "ready", rounds: 1 });

  shop.write({ faults: "npm error code EAI_AGAIN\n".repeat(2) });
  shop.next("coder", "touch done.md");
  const run = await shop.run("--setup", setup, "--rounds", "1");
  expect(run).toMatchObject({ outcome: "paused", reason: expect.stringContaining("EAI_AGAIN") });
  expect(await shop.json(["resume", run.root])).toMatchObject({ outcome: "ready", rounds: 1 });
});

test.skipIf(!installed("make")).each([
  ["passes", "true", 1],
  ["fails", "test ! -f late.md", 2],
])("a merge that %s the check which landed meanwhile needs no person", async (_, script, turns) => {
  const shop = shopWith({ Makefile: "check:\n\ttrue\n" }, { make: installed("make") });
  // The driver also plays the person who commits meanwhile.
  shop.env.DESKMOOT_SANDBOX = "off";
  const inCheckout = `cd ${shop.repo.path}; printf 'test:\\n\\t${script}\\n' > Makefile; git add -A; git commit -qm Test`;
  shop.next("coder", `touch late.md other.md; (${inCheckout})`, "rm late.md");

  const run = await shop.json(["run", "Add notes", "--merge", "--rounds", "1"]);
  expect([run.outcome, run.reason, shop.turns("coder")]).toEqual(["merged", undefined, turns]);
  expect(shop.repo.git("ls-files").includes("late.md")).toBe(turns === 1);
});

test("a merge is set up as the work that landed meanwhile asks", async () => {
  const shop = scriptedShop();
  const manifest = JSON.stringify({ scripts: { prepare: "touch built", test: "test -f built" } });
  const inCheckout = `cd ${shop.repo.path}; echo '${manifest}' > package.json; git add -A; git commit -qm Build`;
  shop.next("coder", `${FIX}; (${inCheckout})`);

  const run = await shop.json([
    "run",
    "Fix it",
    "--check",
    "[ ! -f package.json ] || [ -f built ]",
    "--merge",
  ]);
  expect([run.outcome, run.reason, shop.turns("coder")]).toEqual(["merged", undefined, 1]);
});

test("a later run's reviewer hears what the driver said in an earlier one", async () => {
  const shop = scriptedShop();
  shop.next("coder", `${FIX}; echo 'Run a migration first.'`);
  const run = await shop.run();
  shop.write({ [`${run.worktree}/by-hand.md`]: "More.\n" });

  expect(await shop.again(run)).toMatchObject({ outcome: "ready", rounds: 0 });
  expect([shop.turns("critic"), shop.heard("critic")]).toEqual([2, expect.stringContaining("a migration")]);
});

test("a later round's commit follows the convention after the machine held it up", async () => {
  const shop = scriptedShop();
  for (const name of ["a", "b", "c", "d", "e"])
    shop.repo.git("commit", "--allow-empty", "-m", `fix: mend ${name}`);
  const hook = ".git/hooks/pre-commit";
  shop.repo.write({ [hook]: "#!/bin/sh\ngrep -q broken limit.txt || absent-formatter\n" });
  chmodSync(`${shop.repo.path}/${hook}`, 0o755);
  shop.next("coder", "echo broken > limit.txt", FIX);
  const run = await shop.run();

  shop.repo.write({ [hook]: "#!/bin/sh\n" });
  const { branch } = await shop.json(["resume", run.root]);
  expect(shop.repo.git("log", "-1", "--format=%s", branch)).toMatch(/^\w+: make sh check.sh pass/);
});

test("an ignored fixture is named, and an ignored log is not", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "*.log\n" } });
  shop.next("coder", `${FIX}; mkdir fixtures; echo GET > fixtures/access.log; echo ran > debug.log`);
  expect((await shop.run()).left_out).toMatchObject([{ paths: ["fixtures/access.log"] }]);
});

test("a discard names no branch that is gone", async () => {
  const shop = scriptedShop();
  const run = await shop.run();
  shop.repo.git("worktree", "remove", "--force", run.worktree);
  shop.repo.git("branch", "-D", run.branch);
  expect((await shop.cli(["task", "discard", run.project, run.task])).stdout).toMatch(/discarded\n$/);
});

test("what a command without a type changes in its inputs' code is named and copied", async () => {
  const world = workshop();
  world.repository({ "README.md": "A shop.\n" });
  world.agents({ coder: "echo code > cart.js" });
  world.define([
    { name: "implement", agent: "coder", title: "Implement it" },
    { name: "format", run: "sleep 0.1; echo tidy > cart.js", from: "implement" },
  ]);

  const { notices } = await world.json(`job show ${(await world.run()).stages[1].job}`);
  const [, copy] = /cart\.js\. Copies are in (\S+)\. .*type: code/.exec(notices[0]);
  expect(world.read(`${copy}/cart.js`)).toBe("tidy\n");
});
