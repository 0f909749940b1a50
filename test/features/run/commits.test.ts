import { expect, test } from "vitest";
import { FIX, scriptedShop } from "./scripted-shop.ts";

const copiesIn = (text) => /Copies are in (.*?left-out\/[\w.-]*\w)/.exec(text)?.[1];

test("an ignored source file is named and outlives landing and gc, and work in setup's folder is committed", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "lib/\ndist/\n" } });
  const setup = "mkdir -p gen lib; for f in gen/same gen/edited lib/made.js; do echo made > $f; done";
  const work = `${setup}; echo mine > gen/mine; echo mine > gen/edited
    mkdir -p web/lib dist; echo rate > web/lib/rates.js; touch dist/out.js lib/forced.js; git add -f lib/forced.js`;
  shop.next("coder", work, "true");

  const run = await shop.run("--merge", "--setup", setup);
  expect(run.outcome).toBe("merged");
  expect(run.stderr).toContain("left out of the commit: web/lib/rates.js. Copies");
  expect(shop.repo.git("ls-files", "gen", "lib", "web", "dist")).toBe("gen/edited\ngen/mine\nlib/forced.js");

  await shop.cli(["gc", "--older-than", "1s"]);
  expect([
    shop.repo.git("worktree", "list").includes(run.task),
    shop.read(`${copiesIn(run.stderr)}/web/lib/rates.js`),
  ]).toEqual([false, "rate\n"]);
});

test("the copy of a long ignored file is whole but for a copied secret, wherever that lies", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "lib/\n.env\n", "deskmoot.yaml": "copy: [.env]\n" } });
  const secret = "kq83Hd02nVx71LpAz59T";
  shop.repo.write({ ".env": `SHOP_TOKEN=${secret}\n` });
  const run = await shop.run();
  // The file is read in pieces of 512 KB, of which the last 128 KB wait for the next.
  const notes = (value) =>
    [393_210, 131_050, 600_000].map((length) => "é".repeat(length / 2) + value).join("");
  shop.checkout(run.worktree).write({ "lib/notes.js": notes(secret) });

  const { stdout } = await shop.cli(["task", "discard", "shop", run.task]);
  expect(shop.read(`${copiesIn(stdout)}/lib/notes.js`) === notes("[masked SHOP_TOKEN]")).toBe(true);
});

test("a discard names the ignored files that it removes, and keeps them", async () => {
  const shop = scriptedShop({ files: { ".gitignore": "lib/\n" } });
  const run = await shop.run();
  shop.checkout(run.worktree).write({ "lib/late.js": "late" });

  const { stdout } = await shop.cli(["task", "discard", "shop", run.task]);
  expect(stdout).toContain("lib/late.js");
  expect([shop.exists(run.worktree), shop.read(`${copiesIn(stdout)}/lib/late.js`)]).toEqual([false, "late"]);
});

test("hooks in an ignored folder run, and neither a formatter nor a rule for subjects costs a round", async () => {
  const shop = scriptedShop();
  shop.repo.write({
    ".hooks/.gitignore": "*",
    ".hooks/pre-commit": "#!/bin/sh\ngrep -q FIXED limit.txt || { echo FIXED > limit.txt; exit 1; }\n",
    ".hooks/commit-msg": '#!/bin/sh\ngrep -q "^SHOP-[0-9]" "$1"\n',
  });
  shop.repo.git("config", "core.hooksPath", ".hooks");
  await shop.run("--rounds", "1").then((refused) => expect(refused.exit).not.toBe(0));

  shop.next("coder", `${FIX}; rm .hooks/pre-commit; echo 'SHOP-7 Lift the limit'`);
  const run = await shop.run("--merge");
  expect(run).toMatchObject({ outcome: "merged", rounds: 1 });
  expect(shop.repo.git("log", "-1", "--format=%s", "main^2")).toBe("SHOP-7 Lift the limit");
  expect([shop.repo.read("limit.txt"), shop.repo.git("ls-files", ".hooks")]).toEqual(["FIXED\n", ""]);
});

test("the work and its landing follow commitlint, and what a passing formatter rewrote is committed", async () => {
  const shop = scriptedShop({
    files: { ".commitlintrc.yml": "extends: ['@commitlint/config-conventional']\n" },
  });
  shop.repo.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho FIXED > limit.txt\n" });

  expect(await shop.run("--merge")).toMatchObject({ outcome: "merged", rounds: 1 });
  expect(shop.repo.git("log", "-2", "--topo-order", "--format=%s")).toBe(
    "fix: fix the limit\nfix: fix the limit",
  );
  expect(shop.repo.read("limit.txt")).toBe("FIXED\n");
});
