import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { pullObstacles } from "../../../src/desk/gate/pull-gate.ts";
import { addNote, listNotes, statusAfter } from "../../../src/desk/journal/note.ts";
import { describeProof, pullTitle, withProof } from "../../../src/integrations/github/flow/text.ts";
import { notePullRequest } from "../../../src/integrations/github/pulls/record.ts";
import { Store } from "../../../src/store/store.ts";
import { CHECK, decide, FIX, refused, scriptedShop } from "../../features/run/scripted-shop.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { waitFor } from "../../support/wait-for.ts";
import { standInGitHub } from "./stand-in/github.ts";

/** With `ci`, every commit that is asked about has a status, green unless the test has set another. */
async function shopOnGitHub({ ci = true, policy = {} } = {}) {
  const shop = scriptedShop();
  const github = await standInGitHub(shop, shop.repo);
  await shop.json(["project", "init", "shop"]);
  shop.amend("shop/project.yaml", { repository: shop.repo.path, github: { api_url: github.url }, ...policy });

  const report = setInterval(() => {
    for (const { commit } of ci ? github.pulls : [])
      if (!github.statuses.some((status) => status.commit === commit))
        github.setStatus(commit, "ci", "success");
  }, 20);
  onTestFinished(() => clearInterval(report));

  const notes = (label) => listNotes(new Store(shop.desk), label).rows;
  const tags = (label) => notes(label).map(({ author, body }) => `${author} ${body.split(" ")[0]}`);
  const writes = () => github.requests.filter(({ method }) => method !== "GET").map(({ method }) => method);
  return { shop, github, notes, tags, writes, remoteMain: () => github.origin.git("rev-parse", "main") };
}

test("nothing leaves without --pr, nor do unpushed commits, and no branch is overwritten", async () => {
  const { shop, github } = await shopOnGitHub();
  shop.repo.commit({ "private.txt": "not for the world\n" });
  const run = await shop.run();
  expect(run).toMatchObject({ outcome: "ready" });
  expect(await shop.land(run, "--pr")).toMatchObject(refused("unpushed"));
  expect(github.requests).toEqual([]);
  expect(github.origin.git("branch", "--format=%(refname:short)")).toBe("main");

  shop.repo.git("push", "--quiet");
  const theirs = github.push(run.branch, { "theirs.txt": "another branch of this name\n" });
  expect(await shop.land(run, "--pr")).toMatchObject({
    exit: 1,
    reason: expect.stringContaining("Nothing was pushed"),
  });
  expect(github.origin.git("rev-parse", run.branch)).toBe(theirs);

  github.origin.git("branch", "--delete", "--force", run.branch);
  expect(await shop.land(run, "--pr")).toMatchObject({ outcome: "merged", pull_request: { number: 1 } });
});

test("one pull request is opened, updated, approved and squashed, and the local target stays", async () => {
  const { shop, github, notes, tags, remoteMain } = await shopOnGitHub({ policy: { merge: "squash" } });
  const local = shop.repo.commit({ "private.txt": "not for the world\n" });
  const upstream = github.push("main", { "upstream.txt": "new\n" });
  github.requiredApprovals = 1;
  github.permissions.maintainer = "write";
  github.failNext("lost-answer", /^POST .*pulls$/);
  shop.next("critic", decide("approved", `Ask @boss. Fixes #7, see ${shop.repo.path}/limit.txt`));

  const run = await shop.run("--pr", "--workflow", "limit");
  expect(run).toMatchObject({ exit: 0, outcome: "ready", files: [{ path: "limit.txt" }] });
  expect(github.origin.git("rev-parse", `${run.branch}^`)).toBe(upstream);
  const [pull] = github.pulls;
  expect(pull.body).toContain("sh check.sh exited 0");
  expect(pull.body).toMatch(/### Evidence\n\n`+\w*\nNo test was added, edited or removed\.\n/);
  expect(pull.body).toContain("APPROVE by critic");
  for (const leak of ["@boss", "Fixes #7", shop.root]) expect(pull.body).not.toContain(leak);

  pull.body = `A word from a person.\n\n${pull.body}`;
  const theirs = github.push(run.branch, { "theirs.txt": "kept\n" });
  shop.next("coder", "echo more > more.txt");
  const again = await shop.again(run, "Add more", "--merge");
  expect(again).toMatchObject({ exit: 3, outcome: "paused", reason: expect.stringContaining("approvals") });
  expect(shop.heard("coder")).toContain("Add more");
  expect(github.origin.git("rev-list", run.branch)).toContain(theirs);
  expect(pull.body).toMatch(new RegExp(`^A word from a person.*${again.commit}`, "s"));
  expect(pull.body).not.toContain(run.commit);
  expect(statusAfter(notes("limit"))).toBe("ready_to_merge");
  expect(await shop.json(["task", "gate", "shop", run.task])).toMatchObject({
    missing: [{ code: "pull-approval" }],
  });

  github.review(1, "maintainer", "APPROVED");
  github.review(1, "stranger", "CHANGES_REQUESTED");
  github.unknownMergeable = 1;
  github.failNext("lost-answer", /^PUT/);
  expect(await shop.land(run)).toMatchObject({ outcome: "merged", landed: remoteMain(), worktree: null });
  expect(github.pulls).toHaveLength(1);
  expect(github.origin.git("log", "-1", "--format=%P %s", "main")).toBe(`${upstream} Fix the limit`);
  expect(shop.repo.git("rev-parse", "main")).toBe(local);
  expect(shop.task(run)).toMatchObject({ status: "done", pull_request: { state: "merged" } });
  expect(tags("limit")).toEqual(["opened", "ready", "merged"].map((each) => `daemon [auto:pr:1:${each}]`));
});

test("a killed wait for checks goes on, red checks go to the driver, and a red merge stays out", async () => {
  const { shop, github, writes, remoteMain } = await shopOnGitHub({ ci: false, policy: { land: "pr" } });
  const runner = shop.start(["run", "Fix the limit", ...CHECK, "--merge"]);
  await waitFor(() => github.requests.some(({ path }) => path.endsWith("/check-runs")));
  runner.kill("SIGKILL");
  await runner.finished;

  const first = github.pull(1).commit;
  github.setCheckRun(first, "lint", "failure", "A semicolon is missing");
  shop.next("coder", "echo ';' > lint.txt", "echo mended > other.txt");
  const resumed = shop.cli(["resume", "--json"]);

  await waitFor(() => github.pull(1).commit !== first);
  expect(shop.heard("coder")).toContain("A semicolon is missing");
  const second = github.pull(1).commit;
  const red = github.push("main", { "other.txt": "broken\n" });
  github.setCheckRun(second, "lint", "success");

  await waitFor(() => github.pull(1).commit !== second);
  expect(shop.heard("coder")).toContain("the merge with main");
  expect(remoteMain()).toBe(red);
  github.setCheckRun(github.pull(1).commit, "lint", "success");

  expect((await resumed).json).toMatchObject([{ outcome: "merged", rounds: 3 }]);
  expect(writes().filter((method) => method !== "PATCH")).toEqual(["POST", "PUT"]);
});

test("two changes that fail together are never both merged", async () => {
  const { shop, github } = await shopOnGitHub();
  const check = ["--check", "test ! -e a.txt -o ! -e b.txt"];
  shop.next("coder", "touch a.txt", "touch b.txt");
  const runs = [await shop.run("--pr", ...check), await shop.run("--pr", ...check)];

  const landed = await Promise.all(runs.map((run) => shop.land(run)));
  expect(landed.map(({ outcome }) => outcome).sort()).toEqual(["failed", "merged"]);
  expect(github.origin.git("ls-tree", "--name-only", "main", "a.txt", "b.txt")).toMatch(/^[ab]\.txt$/);
});

slowTest("an orchestra's pull request can be closed, opened anew and merged by hand", async () => {
  const { shop, github } = await shopOnGitHub();
  shop.repo.commit({ "private.txt": "not for the world\n" });
  shop.next("coder", `${FIX}; ${decide("implemented")}`);
  const run = await shop.json([
    "agent",
    "run",
    "coder",
    "--pr",
    "Fix the limit",
    ...CHECK,
    "--skip-native-review-fanout",
  ]);
  expect(run).toMatchObject({ outcome: "done", files: [{ path: "limit.txt" }], pull_request: { number: 1 } });
  expect(github.pulls[0].body).toContain("No model has reviewed");
  expect(await shop.land(run)).toMatchObject(refused("unreviewed"));
  await shop.json(["agent", "review", "critic", "--task", `shop/${run.task}`]);

  github.pulls[0].state = "closed";
  expect(await shop.land(run)).toMatchObject({ exit: 1, pull_request: { state: "closed" } });
  expect(await shop.again(run)).toMatchObject({ outcome: "ready", pull_request: { number: 2 } });

  const merged = github.mergePull(2);
  expect(await shop.land(run)).toMatchObject({ outcome: "merged", landed: merged });
});

slowTest(
  "the backlog merges each task through its own pull request, on top of its dependencies",
  async () => {
    const { shop, github } = await shopOnGitHub({ policy: { check: "sh check.sh" } });
    const local = shop.repo.git("rev-parse", "main");
    shop.write({
      "tasks.yaml": "- {id: first, title: First}\n- {id: second, title: Second, depends_on: [first]}",
    });
    expect((await shop.cli(["task", "add", "--from-file", `${shop.root}/tasks.yaml`])).status).toBe(0);
    shop.next("coder", "echo 1 > first.txt", "cp first.txt second.txt");

    const { json } = await shop.cli(["run", "--ready", "--pr", "--merge", "--json"]);
    expect(json).toMatchObject([{ outcome: "merged" }, { outcome: "merged" }]);
    expect(github.origin.git("show", "main:second.txt")).toBe("1");
    expect(shop.repo.git("rev-parse", "main")).toBe(local);
  },
);

const GREEN = {
  ...{ number: 1, url: "", state: "open" as const, draft: false, head: "a", base: "main", target: "main" },
  ...{ mergeable: true, mergeState: "clean", checks: [], objectors: [], ageMs: 60_000 },
};

const check = (state) => ({ name: state, state, summary: "" });

test.each([
  [{ checks: [check("halted"), check("failure")] }, ["pull-red", "pull-halted"]],
  [{ checks: [check("halted"), check("pending")] }, ["pull-pending", "pull-halted"]],
  [{ checks: [check("halted"), check("expected")] }, ["pull-halted", "pull-pending"]],
  [{}, []],
  [{ ageMs: 59_000 }, ["pull-pending"]],
  [{ stackBase: "other" }, ["pull-stacked"]],
  [{ mergeable: null }, ["pull-pending"]],
  [{ mergeable: false }, ["pull-conflict"]],
  [{ draft: true }, ["pull-draft"]],
  [{ head: "b" }, ["pull-moved"]],
  [{ base: "other" }, ["pull-retargeted"]],
  [{ objectors: ["maintainer"] }, ["pull-approval"]],
  [{ mergeState: "behind" }, ["pull-behind"]],
])("the gate, given %j", (change, codes) => {
  expect(pullObstacles("a", { ...GREEN, ...change }).map(({ code }) => code)).toEqual(codes);
});

test("whatever a reviewer writes stays inside its fence, and can be replaced", () => {
  const pieces = [
    "`",
    "```",
    "\n",
    "\r",
    " ",
    "@",
    "boss",
    "Closes",
    ":",
    "#1",
    "<!-- deskmoot:end -->",
    "\0",
    "/home/me",
  ];
  const proofOf = (rationale) => {
    const reviews = [{ reviewer: "critic", decision: "APPROVE", rationale }];
    const rest = { goal: undefined, criteria: [], checks: [], accepted: undefined, check_changes: [] };
    return describeProof({ task: "shop/a", commit: "a", reviews, ...rest }, []);
  };

  const holds = (words) => {
    const proof = proofOf(words.join(""));
    expect(proof.match(/```/g)).toHaveLength(4);
    expect(proof).not.toMatch(/\W@\w|\bcloses[\s:]*#1|\s\/home\/me/i);
    expect(withProof(`Above\n${proof}\nBelow`, "new")).toBe("Above\nnew\nBelow");
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30 }), holds), {
    seed: 1,
    numRuns: 500,
  });
  expect(pullTitle("Fix acme/shop#3\nnow", [])).toBe("Fix issue acme/shop#3 now");
});

test("a transition is noted once, never after a later one, and leaves a person's status alone", () => {
  const desk = new Store(scratch().desk);
  const note = (number, transition) => notePullRequest(desk, { label: "team/limit", number, transition });

  expect(note(1, "ready")?.status).toBe("ready_to_merge");
  expect([note(1, "ready"), note(1, "opened")]).toEqual([undefined, undefined]);
  expect(note(2, "opened")?.status).toBe("active");

  addNote(desk, { workflow: "team/limit", body: "Later.", status: "parked" });
  expect(note(1, "merged")).toMatchObject({ author: "daemon", status: undefined });
});
