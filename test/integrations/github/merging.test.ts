import { expect, test } from "vitest";
import { scriptedShop } from "../../features/run/scripted-shop.ts";
import { slowTest } from "../../support/size.ts";
import { waitFor } from "../../support/wait-for.ts";
import { standInGitHub } from "./stand-in/github.ts";

const WORKFLOW = ".github/workflows/1.yml";

async function shopOnGitHub({ files = {}, settings = {}, ...state } = {}) {
  const shop = scriptedShop({ files });
  const github = Object.assign(await standInGitHub(shop, shop.repo), state);
  await shop.json(["project", "init", "shop"]);
  shop.amend("shop/project.yaml", {
    repository: shop.repo.path,
    github: { api_url: github.url, ...settings },
  });

  const looks = () =>
    github.requests.filter(({ path }) => path.endsWith(`${github.pulls[0].commit}/status`)).length;
  return {
    shop,
    github,
    nextHead: (before?) =>
      waitFor(() => github.pulls[0] && github.pull(1).commit !== before && github.pull(1).commit),
    resume: async (run) => shop.json(["resume", run.root]),
    merges: () => github.requests.filter(({ method }) => method === "PUT"),

    /** Lets one whole look at the present state go by. */
    async expectItToWait() {
      const earlier = looks();
      await waitFor(() => looks() >= earlier + 2 || github.pull(1).state !== "open");
      expect(github.pull(1).state).toBe("open");
    },
  };
}

test("a merge waits for workflows that have not begun or finished, and for required checks", async () => {
  const { shop, github, nextHead, expectItToWait, resume, merges } = await shopOnGitHub({
    files: { [WORKFLOW]: "on: [push, pull_request]\n" },
    methods: ["rebase"],
  });
  const running = shop.run("--pr", "--merge", "--timeout", "2m");
  const head = await nextHead();
  github.setStatus(head, "preview", "success");
  await expectItToWait();

  github.runWorkflow(head, "skipped", [], { event: "push" });
  await expectItToWait();

  const workflow = github.runWorkflow(head, null, [{ name: "lint", conclusion: "success" }]);
  await expectItToWait();

  workflow.conclusion = "cancelled";
  const run = await running;
  expect(run).toMatchObject({
    exit: 3,
    outcome: "paused",
    rounds: 1,
    reason: expect.stringMatching(/rerun.*cancelled/),
  });

  Object.assign(github, { requiredChecks: ["coverage"], rulesetChecks: ["licence"] });
  workflow.conclusion = "success";
  const { missing } = await shop.json(["task", "gate", "shop", run.task]);
  expect(missing[0].message).toContain("have not reported yet: coverage, licence");

  const resumed = resume(run);
  await expectItToWait();
  for (const name of ["coverage", "licence"]) github.setStatus(head, name, "success");
  expect(await resumed).toMatchObject({ exit: 0 });
  expect([shop.task(run).status, shop.turns("coder"), merges().length]).toEqual(["done", 1, 1]);
});

slowTest(
  "the driver hears a red job's annotations and log and a named bot's findings, and a stack is merged",
  async () => {
    const { shop, github, nextHead } = await shopOnGitHub({ settings: { review_bots: "copilot" } });
    shop.env.DEPLOY_TOKEN = "made-up-0f3a9c71d2e84b65";
    shop.next("coder", "echo 1 > a.txt", "echo 2 > a.txt", "echo 3 > a.txt");
    const running = shop.run("--pr", "--merge");

    const first = await nextHead();
    const log = [
      "Installing\n".repeat(5000),
      `\u001b[31mexpected 3, got 4\u001b[0m with ${shop.env.DEPLOY_TOKEN}`,
      "##[error]Process completed with exit code 1.",
      "Post job cleanup.\n".repeat(1000),
    ].join("\n");
    const annotations = [{ path: "a.txt", line: 7, message: "Off by one" }];
    github.runWorkflow(first, "failure", [{ name: "test", conclusion: "failure", annotations, log }]);

    const second = await nextHead(first);
    expect(shop.heard("coder")).toMatch(/a.txt:7: Off by one.*\nexpected 3, got 4 with \[masked/s);
    expect(shop.heard("coder")).not.toMatch(/0f3a9c71|cleanup|2020-01-01/);
    expect(github.requests.filter(({ path }) => path.startsWith("storage"))).toMatchObject([
      { authorization: undefined },
    ]);

    const bot = "copilot-pull-request-reviewer[bot]";
    github.review(1, bot, "COMMENTED", "Overview", [
      { file: "a.txt", line: 1, body: "Unbounded", author: "Copilot" },
    ]);
    github.review(1, "other[bot]", "CHANGES_REQUESTED", "Unasked");
    github.runWorkflow(second, "success");

    const third = await nextHead(second);
    expect(shop.heard("coder")).toContain("Copilot on a.txt:1:\nUnbounded");
    expect(shop.heard("coder")).not.toMatch(/Overview|Unasked/);
    github.review(1, bot, "COMMENTED", "No comments");
    github.pull(1).stack = { base: { ref: "main" } };
    github.runWorkflow(third, "success");
    expect(await running).toMatchObject({
      outcome: "merged",
      rounds: 3,
      landed: github.origin.git("rev-parse", "main"),
    });
  },
);

test("a merge queue is never bypassed, its red check goes to the driver, and a person's removal holds", async () => {
  const { shop, github, nextHead, resume, merges } = await shopOnGitHub({ mergeQueue: true });
  const queued = () => waitFor(() => github.pull(1).queued);
  shop.next("coder", "echo 1 > a.txt", "echo 2 > a.txt");
  const running = shop.run("--pr", "--merge");

  const first = await nextHead();
  github.setStatus(first, "ci", "success");
  await queued();
  github.setCheckRun("group", "e2e", "failure", "The cart is empty");
  github.removeFromQueue(1, "failed_checks", "group");

  github.setStatus(await nextHead(first), "ci", "success");
  expect(shop.heard("coder")).toContain("The cart is empty");
  await queued();
  github.removeFromQueue(1, "manual");
  const run = await running;
  expect(run).toMatchObject({
    exit: 3,
    reason: expect.stringContaining("removed from GitHub's merge queue: manual"),
  });
  expect((await shop.cli("watch --once")).stdout).not.toContain("merge");

  const resumed = resume(run);
  await queued();
  github.permissions.maintainer = "write";
  github.review(1, "maintainer", "CHANGES_REQUESTED");
  expect(await resumed).toMatchObject({ exit: 3 });
  expect(github.pull(1).queued).toBe(false);

  github.review(1, "maintainer", "APPROVED");
  const watching = shop.cli("watch --once");
  await queued();
  const commit = github.mergePull(1);
  await watching;
  expect([shop.task(run).landed.commit, merges()]).toEqual([commit, []]);
});

test("a cancelled run takes its pull request out of the merge queue", async () => {
  const { shop, github, nextHead } = await shopOnGitHub({ mergeQueue: true });
  const running = shop.run("--pr", "--merge");
  github.setStatus(await nextHead(), "ci", "success");
  await waitFor(() => github.pull(1).queued);

  const [{ root }] = JSON.parse((await shop.cli("job list --json")).stdout);
  await shop.cli(["job", "cancel", root]);
  expect([(await running).outcome, github.pull(1).queued]).toEqual(["failed", false]);
});

test("a merge waits for a service that has reported before, and leaves the queue when a dead run is given up", async () => {
  const { shop, github } = await shopOnGitHub({ mergeQueue: true });
  github.setStatus(github.origin.git("rev-parse", "main"), "jenkins", "success");
  const run = await shop.run("--pr");
  github.setStatus(run.commit, "lint", "success");
  const { missing } = await shop.json(["task", "gate", "shop", run.task]);
  expect(missing[0].message).toContain("have not reported yet: jenkins");

  github.setStatus(run.commit, "jenkins", "success");
  const runner = shop.start(["task", "land", "shop", run.task]);
  await waitFor(() => github.pull(1).queued);
  runner.kill("SIGKILL");
  await runner.finished;
  const { root } = shop.task(run).run;

  const { token } = github;
  github.token = "renewed";
  const failed = await shop.cli(["job", "cancel", root]);
  expect(failed.stderr).toContain("could not be withdrawn");
  github.token = token;
  await shop.cli(["job", "cancel", root]);
  expect(github.pull(1).queued).toBe(false);

  // A run whose time is up has no runner either.
  shop.amendTask(run, { run: { ...shop.task(run).run, timeout: "1s" } });
  github.pull(1).queued = true;
  const paused = await shop.land(run);
  expect(paused).toMatchObject({ exit: 3, reason: expect.stringContaining("can still land") });
  await shop.cli(["resume", paused.root, "abort"]);
  expect(github.pull(1).queued).toBe(false);
  expect((await shop.cli("status --json")).json).toMatchObject({
    attention: [],
    in_flight: [{ id: run.task }],
  });

  // A landing that fails before it comes to the merge has the place all the same.
  github.pull(1).queued = true;
  github.token = "renewed";
  const refused = await shop.land(run);
  expect(shop.task(run).run.root).toBe(refused.root);
  expect(refused.root).not.toBe(paused.root);
  github.token = token;
  await shop.cli(["task", "discard", `shop/${run.task}`]);
  expect(github.pull(1).queued).toBe(false);
});

slowTest(
  "a wait that runs out is no success, and a method that the branch refuses gives way to the next",
  async () => {
    const { shop, github } = await shopOnGitHub({ requiredChecks: ["ci"], linearHistory: true });
    const run = await shop.run("--pr");
    shop.amendTask(run, { run: { ...shop.task(run).run, timeout: "2s" } });
    expect(await shop.land(run)).toMatchObject({
      exit: 3,
      reason: expect.stringContaining("not reported yet: ci"),
    });

    github.setStatus(run.commit, "ci", "success");
    expect(await shop.land(run)).toMatchObject({ exit: 0, outcome: "merged" });
    expect(github.origin.git("rev-list", "--merges", "main")).toBe("");
  },
);

slowTest(
  "neither a token that cannot read Actions nor a backlog passes for a merge, and `watch` tells logs and findings",
  async () => {
    const { shop, github, merges } = await shopOnGitHub({
      files: { [WORKFLOW]: "on: pull_request\n" },
      settings: { review_bots: "lint" },
      hidesActions: true,
    });
    const run = await shop.run("--pr");
    const backlog = await shop.cli("run --ready --pr --merge --json");
    expect([backlog.status, backlog.json[0].hint]).toEqual([3, expect.stringContaining("task land")]);

    github.setStatus(run.commit, "preview", "success");
    github.runWorkflow(run.commit, null, [], { status: "queued" });
    expect(await shop.land(run)).toMatchObject({ exit: 3, reason: expect.stringContaining("may not read") });

    github.hidesActions = false;
    github.runWorkflow(run.commit, "failure", [
      { name: "test", conclusion: "failure", log: "expected 3, got 4" },
    ]);
    github.review(1, "lint[bot]", "COMMENTED", "", [{ file: "a.txt", line: 1, body: "Unbounded" }]);
    shop.next("coder", "echo 2 > a.txt");
    await shop.cli("watch --once");
    expect(shop.heard("coder")).toMatch(/Unbounded.*expected 3, got 4/s);
    expect(merges()).toEqual([]);
  },
);

slowTest("what the merge queue did while the runner was dead holds", async () => {
  const { shop, github, nextHead, merges } = await shopOnGitHub({ mergeQueue: true });
  const run = await shop.run("--pr");
  github.setStatus(await nextHead(), "ci", "success");
  async function killWhileQueued(words) {
    const runner = shop.start(words);
    await waitFor(() => github.pull(1).queued);
    runner.kill("SIGKILL");
    await runner.finished;
  }

  await killWhileQueued(["task", "land", "shop", run.task]);
  github.removeFromQueue(1, "manual");
  // GitHub gives whole seconds, and no real stay in a queue is as short as this one.
  github.pull(1).removal.createdAt = new Date().toISOString();
  const dropped = await shop.cli("resume --json");
  expect([dropped.status, github.pull(1).queued]).toEqual([3, false]);

  await killWhileQueued(["resume", dropped.json[0].root]);
  const commit = github.mergePull(1);
  expect((await shop.cli("resume --json")).json).toMatchObject([{ outcome: "merged", landed: commit }]);
  expect(merges()).toEqual([]);
});
