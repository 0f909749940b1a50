import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { terminal } from "../../support/transcript.ts";
import { CHECK, refused, scriptedShop } from "../run/scripted-shop.ts";

function revertShop() {
  const shop = scriptedShop();
  return {
    ...shop,
    revert: ({ task }, ...words) => shop.json(["task", "revert", `shop/${task}`, ...words]),
    head: () => shop.repo.git("rev-parse", "main"),
    files: () => shop.repo.git("ls-tree", "--name-only", "main").split("\n"),
    add: (id, needs) =>
      shop.cli([
        "task",
        "add",
        `shop/${id}`,
        "--title",
        id,
        "--coordinator",
        "main@shop",
        "--done-when",
        "It works",
        "--depends-on",
        needs,
      ]),
  };
}

test("a reverted task goes on from its work, lands whole again, and can be reverted twice", async () => {
  const shop = revertShop();
  shop.next("coder", "echo fixed > limit.txt; echo new > new.txt", "touch after.txt", "touch ready.txt");
  const run = await shop.run("--merge");
  for (const id of ["after", "ready"]) expect(await shop.add(id, run.task)).toMatchObject({ status: 0 });
  await shop.again({ project: "shop", task: "after" }, ...CHECK, "--merge");
  await shop.again({ project: "shop", task: "ready" }, ...CHECK);

  expect(
    await terminal(shop).type(`deskmoot task revert shop/${run.task} 'It is too slow'`),
  ).toMatchInlineSnapshot(`
    "… revert
    ✓ revert
    … check revert (sh check.sh)
    ✓ check revert (sh check.sh): passed
    … land
    ✓ land
    done  shop/fix-the-limit-{id1}  Revert: Fix the limit
    Reverted on main by {commit1}.
    The task is open again, and its branch holds the whole change.
    These wait for it again: shop/ready.
    These depend on it and have landed, and stay as they are: shop/after.
      time  {time}
    next: deskmoot run --task shop/fix-the-limit-{id1}"
  `);
  expect(shop.files()).toEqual(["after.txt", "check.sh", "limit.txt"]);
  expect(shop.repo.read("limit.txt")).toBe("fine\n");
  expect(await shop.land({ project: "shop", task: "ready" })).toMatchObject(refused("dependency-reverted"));
  expect(await shop.revert(run)).toMatchObject(refused("not-landed"));
  expect(await shop.json(["resume", run.root])).toMatchObject(refused("finished"));
  expect((await shop.cli("status")).stdout).toContain(`deskmoot run --task shop/${run.task}`);
  expect((await shop.cli(["run", "--ready", "--merge", ...CHECK, "--json"])).json).toContainEqual(
    expect.objectContaining({
      task: run.task,
      reason: "It was reverted.",
      hint: `deskmoot run --task shop/${run.task}`,
    }),
  );

  // The second landing is a squash.
  shop.amend("shop/project.yaml", { merge: "squash" });
  shop.next("coder", "cat limit.txt new.txt > seen.txt");
  const again = await shop.again(run);
  expect(again.files.map(({ path }) => path)).toEqual(["limit.txt", "new.txt", "seen.txt"]);
  expect(shop.repo.read("seen.txt")).toBe("fixed\nnew\n");
  for (const agent of ["coder", "critic"]) expect(shop.heard(agent)).toContain("It is too slow");
  expect(shop.heard("critic")).toContain("new.txt");

  expect(await shop.revert(run)).toMatchObject({ exit: 0, reverted: shop.head() });
  expect(shop.files()).toEqual(["after.txt", "check.sh", "limit.txt"]);
  expect(shop.repo.git("show", `${run.branch}:seen.txt`)).toContain("fixed\nnew");
  expect(shop.task(run)).toMatchObject({
    status: "in_progress",
    reverts: [
      { reason: "It is too slow", landed: { commit: run.landed } },
      { commit: shop.head(), landed: { commit: again.landed } },
    ],
  });
});

slowTest("a conflict changes nothing, and a revert by hand is taken up", async () => {
  const shop = revertShop();
  shop.next("coder", "echo fixed > limit.txt; echo new > new.txt");
  const run = await shop.run("--merge");
  const later = shop.repo.commit({ "limit.txt": "later\n" });
  const before = shop.task(run);

  const failed = await shop.revert(run, "Wrong");
  expect(failed).toMatchObject({ exit: 1, conflicts: ["limit.txt"], reverted: null });
  expect([shop.head(), shop.task(run), shop.repo.git("rev-parse", run.branch)]).toEqual([
    later,
    before,
    run.commit,
  ]);

  expect(() => shop.repo.git("cherry-pick", /git cherry-pick (\w+)/.exec(failed.hint)[1])).toThrow();
  shop.write({ "shop/limit.txt": "mended\n" });
  shop.repo.git("commit", "--all", "--no-edit");
  const byHand = shop.head();
  expect(await shop.json(["resume", `shop/${run.task}`])).toMatchObject({ exit: 0, reverted: byHand });
  expect(shop.head()).toBe(byHand);
  expect(shop.repo.git("diff", "--name-only", `main...${run.branch}`)).toBe("limit.txt\nnew.txt");
});

slowTest("a fast-forward is reverted whole, past a red check, loose edits and a kill", async () => {
  const shop = revertShop();
  shop.next("coder", "touch one.txt; git add .; git commit -qm One; echo fixed > limit.txt");
  const run = await shop.run();
  expect(await shop.revert(run)).toMatchObject(refused("not-landed"));
  shop.repo.git("merge", "--ff-only", run.branch);
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });

  const red = shop.repo.commit({ "check.sh": "test -f one.txt\n" });
  const failed = await shop.revert(run, "Wrong");
  expect(failed).toMatchObject({ exit: 1, reason: expect.stringContaining("Nothing was changed") });
  expect([shop.head(), shop.task(run).status]).toEqual([red, "done"]);

  shop.repo.commit({ "check.sh": "true\n", "deskmoot.yaml": "branch_prefix: bots/\n" });
  shop.write({ "shop/limit.txt": "mine\n" });
  const paused = await shop.revert(run);
  expect(paused).toMatchObject({ outcome: "paused" });
  expect(await shop.json(["resume", failed.root])).toMatchObject(refused("replaced"));
  expect(shop.repo.read("limit.txt")).toBe("mine\n");
  shop.repo.git("checkout", "limit.txt");

  // The old branch gets a commit of its own, and the runner dies as soon as the target has moved.
  const own = shop.repo.git("commit-tree", "-p", run.commit, "-m", "Mine", `${red}^{tree}`);
  shop.repo.git(
    "update-ref",
    `refs/heads/${run.branch}`,
    shop.repo.git("commit-tree", "-p", own, "-m", "More", `${run.commit}~2^{tree}`),
  );
  const kept = shop.repo.git("rev-parse", run.branch);
  shop.write({
    "killer/git": `#!/bin/sh
${shop.bin}/git "$@"; status=$?
case "$*" in *--ff-only*) kill -9 $(cat ${shop.root}/pid);; esac
exit $status\n`,
  });
  await shop.spawn(["chmod", "+x", `${shop.root}/killer/git`]).finished;
  const doomed = shop.start(["resume", paused.root], { env: { PATH: `${shop.root}/killer:${shop.bin}` } });
  shop.write({ pid: `${doomed.child.pid}` });
  await doomed.finished;
  const moved = shop.head();
  expect([shop.files(), shop.task(run).status]).toEqual([["check.sh", "deskmoot.yaml", "limit.txt"], "done"]);

  expect(await shop.json(["resume", paused.root])).toMatchObject({ exit: 0, reverted: moved });
  expect([shop.head(), shop.repo.git("rev-parse", run.branch)]).toEqual([moved, kept]);
  expect(shop.task(run)).toMatchObject({
    assignee: `driver.${run.task}-2@shop`,
    reverts: [{ reason: "Wrong" }],
  });
  expect(shop.repo.git("diff", "--name-only", `main...bots/${run.task}-2`)).toBe("limit.txt\none.txt");
});

test("a job, a target that is gone and a pull request are refused", async () => {
  const shop = revertShop();
  shop.repo.git("branch", "side");
  const run = await shop.run("--merge", "--base", "side");

  const cli = `${process.execPath} ${shop.program()}`;
  shop.next("coder", `${cli} task revert shop/${run.task} > ${shop.root}/said 2>&1; touch other.txt`);
  await shop.run();
  expect(shop.read("said")).toMatch(/^error: .*job/i);

  shop.repo.git("branch", "-D", "side");
  expect(await shop.revert(run)).toMatchObject(refused("no-branch"));
  shop.amend("shop/project.yaml", { land: "pr" });
  expect(await shop.revert(run)).toMatchObject(refused("pull-request"));
  expect(shop.task(run).status).toBe("done");
});
