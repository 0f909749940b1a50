import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refused, scriptedShop } from "../run/scripted-shop.ts";

/** Runs a hint as a person would paste it. */
const follow = (shop, hint) => shop.json(hint.split(" ").slice(1));
const attention = async (shop) => (await shop.json(["status"])).attention;

test.each([
  [{ protect: "work.txt" }, "protected paths"],
  [{ check: "test -f work.txt" }, "has not run `test -f work.txt`"],
  [{ reviewers: "auditor" }, "auditor has not reviewed"],
  [{ setup: "true" }, "another setup"],
  [{ copy: ".env" }, "another copy"],
  [{ merge: "squash" }, "began: merge"],
  [{ land: "pr" }, "began: land"],
])("a paused run does not land once the project says %j", async (policy, reason) => {
  const shop = scriptedShop({ agents: ["coder", "critic", "auditor"] });
  const project = { project: "shop", repository: shop.repo.path, check: "sh check.sh" };
  shop.write({
    [join(shop.desk, "desk.yaml")]: "desk: mine\n",
    [join(shop.desk, "work/shop/project.yaml")]: JSON.stringify(project),
  });
  shop.next("coder", "echo theirs > work.txt", "rm work.txt; echo theirs > other.txt");
  shop.write({ "shop/work.txt": "mine\n" });
  const run = await shop.json(["run", "Add a note", "--merge"]);
  expect(run.outcome, run.reason).toBe("paused");

  rmSync(join(shop.repo.path, "work.txt"));
  shop.amend("shop/project.yaml", policy);
  const resumed = await shop.json(["resume", run.root]);
  expect(resumed).toMatchObject({ outcome: "failed", reason: expect.stringContaining(reason) });
  expect(shop.exists("shop/work.txt")).toBe(false);

  if (!("land" in policy)) expect(await follow(shop, resumed.hint)).toMatchObject({ outcome: "merged" });
});

test("status asks the gate about a task that its run left ready", async () => {
  const shop = scriptedShop();
  const run = await shop.run();
  expect(await attention(shop)).toMatchObject([{ kind: "ready" }]);
  expect(shop.task(run).done_when[0].proof).toMatch(/^Checked by Deskmoot on /);

  shop.amend("shop/project.yaml", { setup: "true" });
  expect(await attention(shop)).toMatchObject([
    { kind: "shut", next: `deskmoot run --task shop/${run.task}` },
  ]);
  expect(await shop.land(run)).toMatchObject(refused("unchecked"));

  // As version 0.1.0 recorded them.
  shop.amendTask(run, { checks: shop.task(run).checks.map(({ preparation: _, ...check }) => check) });
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });
});

test.each(["--no-ff", "--ff-only", "--squash"])(
  "a branch merged by hand with %s keeps its own change",
  async (how) => {
    const shop = scriptedShop();
    const first = await shop.run();
    shop.next("coder", "echo more > more.txt");
    const run = await shop.again(first, "Add more");

    shop.repo.git("merge", how, run.branch);
    if (how === "--squash") shop.repo.git("commit", "-m", "Take it");
    const arrival = shop.repo.git("rev-parse", "HEAD").trim();
    shop.repo.commit({ "unrelated.txt": "x\n" });

    const files = async () =>
      (await shop.json(["task", "diff", "shop", run.task])).files.map(({ path }) => path);
    expect(await files()).toEqual(["limit.txt", "more.txt"]);
    expect(await shop.land(run)).toMatchObject({ outcome: "merged", landed: arrival });
    expect(await files()).toEqual(["limit.txt", "more.txt"]);
  },
);

test.each(["merge", "squash"])("a task waits while the %s of its dependency is reverted", async (merge) => {
  const shop = scriptedShop();
  const first = await shop.run();
  shop.amend("shop/project.yaml", { merge, check: "sh check.sh" });
  const { landed } = await shop.land(first);
  await shop.cli(
    `task add shop next --coordinator main@shop --title Next --done-when Works --depends-on ${first.task}`,
  );
  const revert = (commit) => shop.repo.git("revert", "--no-edit", "-m", "1", commit);
  revert(landed);

  const reason = expect.stringContaining(`depends on ${first.task}, whose landing was reverted on main`);
  const next = { project: "shop", task: "next" };
  expect(await shop.again(next)).toMatchObject({ exit: 1, error: { message: reason } });
  expect(await shop.json(["run", "--ready", "--merge"])).toMatchObject({ 0: { outcome: "waiting", reason } });
  expect(await attention(shop)).toMatchObject([{ kind: "waiting", subject: "shop/next", reason }]);

  revert("HEAD");
  shop.next("coder", "echo next > next.txt");
  expect(await shop.again(next)).toMatchObject({ outcome: "ready" });
  revert("HEAD");
  expect(await shop.land(next)).toMatchObject(refused("dependency-reverted"));
});

test("work on an integration branch stays in status until it is merged", async () => {
  const shop = scriptedShop();
  await shop.run("--merge");
  await shop.cli("task add shop next --coordinator main@shop --title Next --done-when Works");
  shop.next("coder", "echo next > next.txt");
  const { integration } = (await shop.json(["run", "--ready", "--check", "true"]))[0].backlog;

  const next = expect.stringMatching(`switch main && .* merge ${integration}$`);
  expect(await attention(shop)).toMatchObject([{ kind: "unmerged", subject: integration, next }]);
  shop.repo.git("merge", "--squash", integration);
  shop.repo.git("commit", "-m", "Take the backlog");
  expect(await attention(shop)).toEqual([]);
});

test("a request that was answered unread is no longer unanswered", async () => {
  const shop = scriptedShop();
  const { task } = await shop.run();
  const driver = `driver.${task}@shop`;
  const said = async (line) => (await shop.cli(line)).stdout.trim();
  const thread = await said(`thread start --with main@shop,${driver} --subject Limits`);
  const request = await said(`post ${thread} --from main@shop --to ${driver} --body Why --expects-result`);
  expect(await said(`open ${driver}`)).toContain("Unanswered mail");

  await said(`result ${thread} ${request} --from ${driver} --body Because`);
  expect(await said(`open ${driver}`)).not.toContain("Unanswered mail");
});
