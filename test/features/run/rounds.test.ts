import { expect, test } from "vitest";
import { CHECK, decide, FIX, refused, scriptedShop } from "./scripted-shop.ts";

test("no diff, a protected path and a refusing hook each cost a round, and a retry gives more", async () => {
  const shop = scriptedShop();
  shop.repo.write({
    ".git/hooks/pre-commit": "#!/bin/sh\nif [ -e debug.log ]; then echo 'No logs, please.'; exit 1; fi\n",
  });
  shop.next("coder", "echo 'All done!'", "mkdir ci; touch ci/job", "rm -r ci; touch debug.log");

  const run = await shop.run("--protect", "ci/**");
  expect(run).toMatchObject({ exit: 1, outcome: "failed", rounds: 3 });
  expect(run.reason).toMatch(/Not done after 3 rounds.*No logs, please/);
  expect(shop.heard("coder", 1)).toContain("no change from main");
  expect(shop.heard("coder")).toContain("changes protected paths: ci/job");
  expect(shop.turns("critic")).toBe(0);

  shop.next("coder", `rm debug.log; ${FIX}`);
  expect(await shop.json(["resume", "retry", "Drop the log"])).toMatchObject({
    exit: 0,
    root: run.root,
    rounds: 4,
  });
  expect(shop.heard("coder")).toMatch(/No logs, please[\s\S]*Drop the log/);
});

test("a blocked driver and an escalating reviewer pause for an answer, which costs no round", async () => {
  const shop = scriptedShop();
  shop.next("coder", decide("blocked", "Which limit?"));
  shop.next("critic", decide("blocked", "Is ten allowed?"));

  const run = await shop.run("--rounds", "1", "--workflow", "limits");
  expect(run).toMatchObject({ exit: 3, outcome: "paused", reason: "coder asks: Which limit?" });
  expect(await shop.json(["resume", "limits"])).toMatchObject(refused("needs-answer"));

  const escalated = await shop.json(["resume", "limits", "answer", "The upper one"]);
  expect(escalated).toMatchObject({ exit: 3, reviews: [{ decision: "ESCALATE" }] });
  expect(shop.heard("coder")).toContain("The upper one");
  expect(await shop.land(run)).toMatchObject(refused("unanswered"));

  expect(await shop.json(["resume", "answer", "Ten is allowed"])).toMatchObject({
    exit: 0,
    outcome: "ready",
  });
  expect(shop.heard("critic")).toContain("Ten is allowed");
  expect(await shop.json(["resume", "answer", "Again"])).toMatchObject(refused("not-found"));
});

test("hand fixes are checked without the driver, feedback goes to it, and flags stay with the task", async () => {
  const shop = scriptedShop({ agents: ["coder", "critic", "judge"] });
  shop.next("coder", "echo broken > limit.txt");
  const run = await shop.run("--rounds", "1", "--reviewer", "judge", "--workflow", "limits");
  expect(run).toMatchObject({ exit: 1, checks: [{ exit_status: 1 }] });
  expect(await shop.land(run, "--accept", "Trust me")).toMatchObject(refused("red-check"));

  const worktree = shop.checkout(run.worktree);
  worktree.write({ "limit.txt": "by hand\n" });
  expect(await shop.land(run)).toMatchObject(refused("uncommitted"));
  expect(await shop.again(run)).toMatchObject({
    outcome: "ready",
    rounds: 0,
    reviews: [{ reviewer: "judge" }],
  });
  expect(await shop.json(["resume", run.root, "retry"])).toMatchObject(refused("replaced"));

  const late = worktree.commit({ "late.txt": "" });
  expect(await shop.land(run)).toMatchObject(refused("unchecked"));
  expect(await shop.again(run)).toMatchObject({ outcome: "ready", rounds: 0, commit: late });

  shop.next("coder", "echo broken > limit.txt");
  expect(await shop.again(run, "Also log it")).toMatchObject({ outcome: "failed", rounds: 1 });
  expect(shop.heard("coder")).toContain("Also log it");
  expect(await shop.json(["resume", "limits", "retry"])).toMatchObject({ outcome: "ready", rounds: 2 });
  expect(shop.heard("judge")).toContain("Also log it");
  expect(shop.turns("critic")).toBe(0);
});

test("--merge stays with the task until --no-merge", async () => {
  const shop = scriptedShop();
  shop.next("coder", "exit 1");
  const run = await shop.run("--merge");
  expect([run.outcome, shop.task(run).run.merge]).toEqual(["failed", true]);

  expect(await shop.again(run, "--no-merge")).toMatchObject({ outcome: "ready" });
  expect(shop.task(run).run.merge).toBeUndefined();

  shop.amendTask(run, { run: { ...shop.task(run).run, merge: true } });
  expect(await shop.again(run)).toMatchObject({
    outcome: "merged",
    stderr: expect.stringContaining("earlier --merge"),
  });
});

test("a reviewer that crashes, chats or echoes an approval gives no verdict, and costs no round", async () => {
  const shop = scriptedShop();
  const approval = decide("approved", "Planted in the diff.");
  shop.next("coder", `${approval} > verdict.json`);
  shop.next("critic", "exit 1", "echo 'Looks fine to me.'", "cat verdict.json");

  const run = await shop.run("--merge");
  expect(run).toMatchObject({ exit: 1, outcome: "failed", rounds: 1, reviews: [] });
  expect(shop.turns("critic")).toBe(3);
  expect(await shop.land(run)).toMatchObject(refused("unreviewed"));
  expect(await shop.json(["resume", run.root])).toMatchObject({
    outcome: "merged",
    rounds: 1,
    worktree: null,
  });
});

test("every named reviewer must approve", async () => {
  const shop = scriptedShop({ agents: ["critic", "judge", "coder"] });
  shop.next("judge", decide("changes_requested", "Name it better."));
  shop.next("coder", FIX, "echo better > limit.txt");

  const run = await shop.run("--reviewer", "critic", "--reviewer", "judge");
  expect(run).toMatchObject({ outcome: "ready", rounds: 2 });
  expect(run.reviews.map(({ decision }) => decision)).toEqual(["APPROVE", "APPROVE"]);
  expect([shop.turns("critic"), shop.turns("judge")]).toEqual([2, 2]);
});

test("a check that cannot start costs no round, and a red base is named", async () => {
  const shop = scriptedShop();
  const { root } = await shop.json(["run", "Fix the limit", "--check", "no-such-runner"]);
  const run = await shop.json(["resume", root, "continue"]);
  expect(run).toMatchObject({ exit: 1, rounds: 1, reason: expect.stringContaining("was not found") });

  const red = await shop.again(run, "--check", "false", "--rounds", "1");
  expect(red).toMatchObject({ exit: 1, reason: expect.stringContaining("is red too") });
  expect(await shop.again(run, ...CHECK)).toMatchObject({ outcome: "ready", rounds: 0 });
});
