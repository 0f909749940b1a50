import { chmodSync, readdirSync, rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { CHECK, FIX, refused, scriptedShop } from "../../features/run/scripted-shop.ts";
import { workshop } from "../../features/workflows/workshop.ts";
import { testInEachMode } from "./modes.ts";

const VALUE = "q7Zk2Lm9Xw4Rt8Vb";
const ENV = `PORT=3000\nSHOP_API_KEY=${VALUE}\n`;
const tokenOf = (letter) => ["ghp", `${letter}1b2C3`.repeat(6)].join("_");
const COMMIT = "git add -A; git -c user.name=Coder -c user.email=coder@example.com commit -qm";

function shopWithEnv(files = {}) {
  const shop = scriptedShop({ files: { ".gitignore": ".env\n.env.local\ndist\ntmp\n", ...files } });
  shop.repo.write({ ".env": ENV });
  return shop;
}

const historyOf = (shop) => shop.repo.git("log", "--branches", "--patch", "--text", "-m");

testInEachMode("a secret goes back to its driver, and no commit with it lands", async (mode) => {
  const shop = shopWithEnv({ "old.md": `${tokenOf("o")}\n` });
  mode.enter(shop);
  shop.next(
    "coder",
    `${FIX}; cp .env .env.example; cat old.md limit.txt > new.md; printf '\\0\\n\\1 ${tokenOf("b")}\\0' > data.bin`,
    "echo SHOP_API_KEY= > .env.example; rm data.bin",
  );

  const run = await shop.run("--copy", ".env", "--merge");
  expect(run).toMatchObject({ outcome: "merged", rounds: 2 });
  expect(shop.heard("coder")).toContain(".env.example:2 (SHOP_API_KEY in .env)");
  expect(shop.heard("coder")).toContain("data.bin:2 (GitHub token)");
  expect(shop.heard("coder")).not.toContain("new.md");
  for (const secret of [VALUE, tokenOf("b")]) {
    expect(shop.heard("coder") + historyOf(shop) + JSON.stringify(run)).not.toContain(secret);
  }
  expect(shop.repo.read(".env.example") + shop.repo.read("limit.txt")).toBe("SHOP_API_KEY=\nfixed\n");
});

test("a secret in a message, or in an earlier commit alone, is folded away", async () => {
  const shop = shopWithEnv();
  shop.next(
    "coder",
    `cp .env keys; ${COMMIT} Keys; rm keys; ${FIX}; ${COMMIT} 'Fix with ${tokenOf("m")}'`,
    "true",
  );

  expect(await shop.run("--copy", ".env", "--merge")).toMatchObject({ outcome: "merged", rounds: 2 });
  expect(shop.heard("coder")).toMatch(/keys:2 in commit \w+ .*line 1 of the message of commit/);
  expect(historyOf(shop)).not.toMatch(new RegExp(`${VALUE}|${tokenOf("m")}`));
  expect(historyOf(shop)).toContain("Fix with [masked GitHub token]");
});

test("a driver that stands by it pauses the run, and only a person's word opens the gate", async () => {
  const shop = scriptedShop();
  // The token lies across the edge of the scanner's first window.
  const big = `{ yes 123456789 | head -n 104856; echo '   ${tokenOf("a")}'; yes 123456789 | head -n 600000; } > big.csv`;
  shop.next("coder", big, "echo 'It is a made-up sample.'");

  const run = await shop.run("--merge");
  expect(run).toMatchObject({ outcome: "paused", hint: expect.stringContaining("--accept") });
  expect(run.reason).toMatch(/: big.csv:104857 \(GitHub token\)\. .*stands by it: It is a made-up sample/);
  expect(await shop.land(run)).toMatchObject(refused("secret"));
  expect(await shop.land(run, "--accept", "A sample")).toMatchObject({ outcome: "merged" });
});

test("a stage that commits a secret fails, and its retry leaves none on the workflow's branch", async () => {
  const world = workshop();
  const repository = world.repository();
  world.write({ token: tokenOf("w") });
  const run = `if [ -f key ]; then echo none > key; else cp ${world.root}/token key; fi`;
  world.define([{ name: "write", type: "code", run, retry: 1 }]);

  const { branch } = await world.run("--label keys");
  expect(repository.git("show", `${branch}:key`)).toBe("none");
  expect(historyOf({ repo: repository })).not.toContain(tokenOf("w"));
});

test("a very large new file is pointed out to the reviewer and the user", async () => {
  const shop = scriptedShop();
  shop.next("coder", "head -c 6291456 /dev/zero > dump.bin");
  const { stdout } = await shop.cli(["run", "Add data", ...CHECK]);
  expect(stdout).toMatch(/very large +dump.bin \(6 MB\)/);
  expect(shop.heard("critic")).toContain("dump.bin (6 MB)");
});

test("an idle worktree holds no copied secret, and the copies are back when work goes on", async () => {
  const shop = shopWithEnv();
  shop.repo.write({ ".git/hooks/pre-commit": `#!/bin/sh\ngrep -q ${VALUE} .env\n` });
  chmodSync(`${shop.repo.path}/.git/hooks/pre-commit`, 0o755);
  shop.next("coder", `${FIX}; cp .env .env.local; echo MINE=1 >> .env.local`, "true");
  const run = await shop.run("--copy", ".env");
  const isIdle = () =>
    !shop.exists(`${run.worktree}/.env`) && !shop.read(`${run.worktree}/.env.local`).includes(VALUE);

  expect([run.outcome, isIdle()]).toEqual(["ready", true]);
  expect(shop.read(`${run.left_out[0].copy}/.env.local`)).toBe(
    "PORT=3000\nSHOP_API_KEY=[masked SHOP_API_KEY]\nMINE=1\n",
  );

  shop.write({ [`${run.worktree}/by-hand.md`]: "More.\n" });
  shop.next("coder", "true");
  expect([(await shop.again(run)).outcome, isIdle()]).toEqual(["ready", true]);

  shop.next(
    "coder",
    `cat .env .env.local > ${shop.root}/part; mv ${shop.root}/part ${shop.root}/seen; while [ -f ${shop.root}/seen ]; do sleep 0.1; done`,
  );
  const killed = shop.start(["run", "--task", `${run.project}/${run.task}`, "Look again"]);
  await shop.waitFor(() => shop.exists("seen"), "the driver");
  expect(shop.read("seen")).toBe(`${ENV}${ENV}MINE=1\n`);
  killed.child.kill("SIGKILL");
  await killed.finished;
  rmSync(`${shop.root}/seen`);
  await shop.waitFor(() => shop.processes().length === 0, "the driver to end");

  expect((await shop.cli("gc")).stdout).toMatch(/removed +copies/);
  expect(isIdle()).toBe(true);
});

test("a file in a build's folder is copied quietly, and named if the driver speaks of it", async () => {
  const shop = shopWithEnv();
  const files = "mkdir dist tmp; echo a > dist/quiet.js; echo b > dist/shim.js; echo c > tmp/plan.sql";
  shop.next("coder", `${files}; echo 'Loads dist/shim.js' > notes.md; echo 'I wrote tmp/plan.sql.'`, "true");

  const [{ paths, copy }] = (await shop.run()).left_out;
  expect(paths).toEqual(["dist/shim.js", "tmp/plan.sql"]);
  expect(readdirSync(`${copy}/dist`)).toEqual(["quiet.js", "shim.js"]);
});

test("ignored work outlasts its worktree, however large it is", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "data\n" } });
  shop.next("coder", `${FIX}; mkdir data; dd if=/dev/null of=data/survey.csv bs=1024 seek=61440`);

  const { left_out, worktree } = await shop.run("--merge");
  expect(worktree && shop.exists(worktree)).toBeFalsy();
  expect(statSync(`${left_out[0].copy}/data/survey.csv`).size).toBe(60 * 1024 * 1024);
});

test("after a red check, the base is not checked again if the trial has just done so", async () => {
  const shop = scriptedShop();
  shop.next("coder", "echo broken > limit.txt", FIX);
  const check = `cat limit.txt >> ${shop.root}/checked; sh check.sh`;
  expect(await shop.json(["run", "Fix it", "--check", check])).toMatchObject({ outcome: "ready", rounds: 2 });
  expect(shop.read("checked")).toBe("fine\nbroken\nfixed\n");
});
