import { expect, test } from "vitest";
import { FIX, refused, scriptedShop } from "./scripted-shop.ts";

test("amended criteria void an approval, and a path protected since then stops the landing", async () => {
  const shop = scriptedShop({ agents: ["coder", "critic", "judge"] });
  const run = await shop.run();
  shop.amendTask(run, { done_when: [{ text: "It is fast too" }] });
  expect(await shop.land(run)).toMatchObject(refused("stale-approval"));

  expect(await shop.again(run, "--reviewer", "judge")).toMatchObject({ outcome: "ready", rounds: 0 });
  expect(shop.heard("judge")).toContain("It is fast too");

  shop.amend("shop/project.yaml", { protect: "limit.txt" });
  expect(await shop.land(run, "--accept", "Fine")).toMatchObject({
    exit: 1,
    error: { code: "protected", message: "The branch changes protected paths: limit.txt." },
  });
  shop.amend("shop/project.yaml", { protect: [] });
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });
});

test("a landing does not bring back what the target has dropped", async () => {
  const shop = scriptedShop();
  shop.repo.commit({ key: "secret" });
  const run = await shop.run();
  shop.repo.git("commit", "--amend", "--message", "The same change in other words");
  expect(await shop.json(["task", "gate", "shop", run.task])).toMatchObject({ exit: 0 });

  shop.repo.git("reset", "--hard", "HEAD~1");
  const refusal = await shop.land(run);
  expect(refusal).toMatchObject(refused("target-rewritten"));

  await shop.spawn(["sh", "-c", refusal.error.hint.split(" && ")[0]]).finished;
  expect(await shop.again(run, "--merge")).toMatchObject({ outcome: "merged", rounds: 0 });
  expect(shop.repo.git("log", "--oneline", "--", "key")).toBe("");
});

test("a changed check lands only on a person's word, which no job can give", async () => {
  const shop = scriptedShop();
  shop.next("coder", `${FIX}; echo true > check.sh`);
  const run = await shop.run("--merge");
  expect(run).toMatchObject({ exit: 3, hint: expect.stringContaining("--accept") });
  expect(shop.heard("critic")).toContain("The check itself was changed");
  expect(await shop.land(run)).toMatchObject(refused("check-changed"));

  const fromJob = { env: { DESKMOOT_JOB: `${run.root}.implement-1` } };
  expect(await shop.json(["task", "land", "shop", run.task, "--accept", "Ok"], fromJob)).toMatchObject(
    refused("not-allowed"),
  );
  expect(await shop.land(run, "--accept", "Simpler is right")).toMatchObject({ outcome: "merged" });
  expect(shop.task(run).accepted).toMatchObject({ reason: "Simpler is right", commit: run.commit });
});

test("landing waits for local edits in its way, keeps the others, and reads the seat again", async () => {
  const shop = scriptedShop({ files: { "notes.md": "old\n" } });
  const elsewhere = shop.checkout("release");
  shop.repo.git("worktree", "add", "--quiet", "-b", "release", elsewhere.path);
  elsewhere.write({ "limit.txt": "mine\n", "notes.md": "new\n" });

  const run = await shop.run("--base", "release", "--merge");
  expect(run).toMatchObject({ exit: 3, reason: expect.stringContaining("limit.txt") });
  expect(elsewhere.read("limit.txt")).toBe("mine\n");

  elsewhere.git("checkout", "limit.txt");
  const seat = `shop/seats/driver.${run.task}/seat.yaml`;
  shop.amend(seat, { retired: { task: run.task, completed_at: new Date().toISOString(), summary: "Over" } });
  expect(await shop.json(["resume", run.root])).toMatchObject({
    exit: 1,
    reason: expect.stringContaining(`${run.task}, is retired`),
  });

  shop.amend(seat, { retired: null });
  expect(await shop.json(["resume", run.root])).toMatchObject({ outcome: "merged" });
  expect([elsewhere.read("limit.txt"), elsewhere.git("status", "--short")]).toEqual([
    "fixed\n",
    " M notes.md",
  ]);
  expect(shop.repo.read("limit.txt")).toBe("fine\n");
});

test("a discarded task keeps its work on the branch, cannot land, and can be taken up again", async () => {
  const shop = scriptedShop();
  shop.repo.write({ "limit.txt": "mine\n" });
  const run = await shop.run("--merge");
  shop.repo.git("checkout", "limit.txt");
  shop.checkout(run.worktree).write({ "loose.md": "Keep me" });

  expect(await shop.json(["task", "discard", "shop", run.task])).toMatchObject({
    exit: 0,
    branch: run.branch,
  });
  expect(shop.repo.git("show", `${run.branch}:loose.md`)).toBe("Keep me");
  expect([shop.exists(run.worktree), shop.task(run).status]).toEqual([false, "in_progress"]);
  expect(await shop.json(["resume", run.root])).toMatchObject(refused("discarded"));
  expect(await shop.land(run)).toMatchObject(refused("discarded"));

  expect(await shop.again(run, "--merge")).toMatchObject({ outcome: "merged", rounds: 0 });
  expect(shop.repo.read("loose.md")).toBe("Keep me");
});

test("what a discard kept goes before the commit hooks when the task is taken up again", async () => {
  const shop = scriptedShop();
  const run = await shop.run();
  shop.repo.write({
    ".git/hooks/pre-commit": "#!/bin/sh\nif [ -e debug.log ]; then echo 'No logs, please.'; exit 1; fi\n",
  });
  shop.checkout(run.worktree).write({ "debug.log": "noise" });
  expect(await shop.json(["task", "discard", "shop", run.task])).toMatchObject({ exit: 0 });
  expect(shop.repo.git("show", `${run.branch}:debug.log`)).toBe("noise");

  shop.next("coder", "rm debug.log");
  expect(await shop.again(run, "--merge")).toMatchObject({ outcome: "merged" });
  expect(shop.heard("coder")).toContain("No logs, please");
  expect(shop.repo.git("log", "--format=%H", "main", "--", "debug.log")).toBe("");
});
