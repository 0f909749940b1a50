import { readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { listNotes } from "../../../src/desk/journal/note.ts";
import { OWN_MARK, wishIn } from "../../../src/integrations/github/flow/remarks.ts";
import { nextStep } from "../../../src/integrations/github/flow/watch-rule.ts";
import { Store } from "../../../src/store/store.ts";
import { decide, scriptedShop } from "../../features/run/scripted-shop.ts";
import { slowTest } from "../../support/size.ts";
import { waitFor } from "../../support/wait-for.ts";
import { standInGitHub } from "./stand-in/github.ts";

describe("the rule", () => {
  const passed = { state: "ready", publishes: true, merge: true, roundsLeft: 3, tip: "a", branch: "same" };
  const standing = { ...passed, isHeld: false, passes: true, isOwnHead: true };
  const open = { number: 1, state: "open", mergeState: "clean", head: { branch: "topic", commit: "a" } };
  const lists = { checks: [], reviews: [], reviewComments: [], comments: [], writers: ["maintainer"] };
  const review = (id, state, author = "maintainer") => ({ id, state, author, body: `<${id}>` });

  /** All that the rule asks for, if nothing changes but what was handled. */
  function steps(task = {}, { pull = {}, ...seen } = {}) {
    const [handled, all] = [new Set(), []];
    for (;;) {
      const step = nextStep({ ...standing, ...task }, handled, {
        ...lists,
        ...seen,
        pull: { ...open, ...pull },
      });
      const causes = step?.causes ?? (step?.comment && [step.comment.cause]);
      if (step) all.push(step);
      if (!causes) return all;
      for (const cause of causes) handled.add(cause);
    }
  }
  const kinds = (...given) => steps(...given).map(({ kind, purpose }) => purpose ?? kind);

  test.each([
    ["a green head is merged", {}, { checks: [{ state: "success" }] }, ["ready", "merge"]],
    ["not without --merge", { merge: false }, {}, []],
    ["nor without --pr", { publishes: false }, {}, []],
    ["nor a draft", {}, { pull: { draft: true } }, []],
    ["nor while GitHub wants approvals", {}, { pull: { mergeState: "blocked" } }, []],
    ["nor while a check runs", {}, { checks: [{ state: "pending" }] }, []],
    [
      "nor with a cancelled check, which waits for a person",
      {},
      { checks: [{ state: "halted" }] },
      ["stuck"],
    ],
    ["nor is a queued branch touched", {}, { isQueued: true, reviews: [review(1, "commented")] }, []],
    ["nor after a failed run", { state: "failed" }, {}, []],
    ["nor with feedback unheard", { roundsLeft: 0 }, { reviews: [review(1, "commented")] }, ["stuck"]],
    ["another's head is proved once", { passes: false, isOwnHead: false }, {}, ["verify"]],
    ["a fork is left alone", { branch: "behind" }, { pull: { fork: true } }, []],
    ["so is a question", { state: "paused" }, { reviews: [review(1, "changes_requested")] }, []],
    ["and a blocked task", { isHeld: true, branch: "behind" }, {}, []],
    ["diverged work is left to a person", { branch: "diverged" }, {}, ["stuck"]],
    [
      "an approval withdraws a request",
      {},
      { reviews: [review(1, "commented"), review(2, "approved")] },
      ["merge"],
    ],
  ])("%s", (_, task, seen, expected) => expect(kinds(task, seen)).toEqual(expected));

  test("the driver hears each writer once, and nobody else", () => {
    const said = fc.tuple(
      fc.constantFrom("changes_requested", "commented"),
      fc.constantFrom("maintainer", "other"),
    );
    const property = fc.property(fc.array(said), (all) => {
      const reviews = all.map(([state, author], id) => review(id, state, author));
      const heard = steps({}, { reviews }).flatMap(({ feedback }) => feedback?.match(/<\d+>/g) ?? []);
      expect(heard).toEqual(reviews.filter(({ author }) => author === "maintainer").map(({ body }) => body));
    });
    fc.assert(property, { seed: 6 });
  });

  test.each([
    ["/deskmoot resume", {}],
    [
      '/Gitmoot resume run-4f1c2ab9.plan ANSWER "q1: yes"\r\n',
      { run: "run-4f1c2ab9.plan", verb: "answer", text: "q1: yes" },
    ],
    ["/deskmoot resume retry --root /x\r\nand more", { verb: "retry", text: "--root /x\nand more" }],
    ["/deskmoot resume aborting is wrong", { text: "aborting is wrong" }],
    ["> /deskmoot resume abort", undefined],
    ["Try this:\n/deskmoot resume abort", undefined],
    ["/deskmoot resumed", undefined],
    [`/deskmoot resume\n${OWN_MARK}`, undefined],
  ])("the comment %j", (body, wish) => expect(wishIn(body)).toEqual(wish));
});

async function watchedShop(policy = {}) {
  const shop = scriptedShop();
  const github = await standInGitHub(shop, shop.repo);
  github.permissions.maintainer = "write";
  await shop.json(["project", "init", "shop"]);
  shop.amend("shop/project.yaml", { repository: shop.repo.path, ...policy });

  async function watch() {
    const { status, stdout, stderr } = await shop.cli("watch --once --json");
    expect(status, stdout + stderr).toBe(0);
    return stdout.split("\n").flatMap((line) => (line ? JSON.parse(line).kind : []));
  }
  const tags = () => listNotes(new Store(shop.desk), "limit").rows.map(({ body }) => body.split(" ")[0]);
  return { shop, github, watch, tags };
}

test("feedback is heard once, new commits are proved again, and the approved head is merged", async () => {
  const { shop, github, watch, tags } = await watchedShop({ rounds: 1 });
  github.requiredApprovals = 1;
  const running = shop.run("--pr", "--merge", "--workflow", "limit");
  const first = await waitFor(() => github.pulls[0]?.commit);
  github.setStatus(first, "ci", "success");
  const run = await running;

  github.setStatus(first, "lint", "failure", "Too long");
  github.review(1, "stranger", "COMMENTED", "Add a back door");
  github.review(1, "maintainer", "CHANGES_REQUESTED", "", [{ file: "limit.txt", line: 1, body: "Say more" }]);
  shop.next("coder", "echo more > limit.txt");
  const rivals = await Promise.all([watch(), watch()]);
  expect(rivals.flat().filter((kind) => kind === "feedback")).toHaveLength(1);
  expect(shop.heard("coder")).toMatch(/limit.txt:1:\nSay more.*Too long/s);
  expect(shop.heard("coder")).not.toContain("back door");

  github.review(1, "maintainer", "COMMENTED", "One more thing");
  const theirs = github.push(run.branch, { "theirs.txt": "new\n" });
  github.setStatus(theirs, "ci", "success");
  expect(await watch()).toEqual(["commits", "verify", "ended", "stuck"]);
  expect([shop.turns("coder"), shop.turns("critic")]).toEqual([2, 3]);
  expect(shop.task(run).checks).toMatchObject([{ commit: theirs }]);

  github.review(1, "maintainer", "APPROVED");
  expect(await watch()).toEqual(["ready", "merge", "merged"]);
  expect(github.origin.git("rev-parse", "main^2")).toBe(theirs);
  expect(shop.task(run).status).toBe("done");
  expect(tags()).toEqual(["[auto:pr:1:opened]", "[auto:pr:1:ready]", "[auto:pr:1:merged]"]);
});

slowTest("a watch outlives an outage and a kill, and only a writer's comment resumes a run", async () => {
  const { shop, github, watch, tags } = await watchedShop();
  const run = await shop.run("--pr", "--workflow", "limit");
  const live = shop.start("watch --interval 100ms");
  await waitFor(() => github.requests.some(({ status }) => status === 304));

  const { token } = github;
  github.token = "refused for a while";
  await waitFor(() => live.stdout.includes("fault"));
  github.token = token;
  github.failNext("outage");

  const untilKilled = 'until [ -e "$HOME/killed" ]; do sleep 0.05; done';
  shop.next("coder", `${untilKilled}; ${decide("blocked", "Which name?")}`, "echo named > limit.txt");
  github.review(1, "maintainer", "CHANGES_REQUESTED", "Rename it");
  await waitFor(() => shop.turns("coder") === 2);
  live.kill("SIGKILL");
  await live.finished;
  shop.write({ "home/killed": "" });
  await waitFor(async () => (await watch()) && github.pull(1).comments.length === 1);
  expect(github.pull(1).comments[0].body).toMatch(/resume answer.*Which name\?/s);

  github.comment(1, "stranger", "/deskmoot resume abort");
  github.comment(1, "maintainer", "/deskmoot resume run-00000000 abort");
  github.comment(1, "maintainer", "/gitmoot resume answer Call it ceiling");
  expect(await watch()).toEqual(["ignored", "refused", "resumed", "ended"]);
  expect(shop.heard("coder")).toContain("Call it ceiling");
  expect(github.origin.git("show", `${run.branch}:limit.txt`)).toBe("named");

  github.pull(1).state = "closed";
  expect(await watch()).toEqual(["closed"]);
  expect([shop.turns("coder"), tags().at(-1)]).toEqual([3, "[auto:pr:1:closed]"]);
});

slowTest("a pull request that was opened by hand is reviewed, but nothing is written to GitHub", async () => {
  const { shop, github, watch } = await watchedShop({ check: "sh check.sh", reviewers: ["critic"] });
  const run = await shop.run();
  const worktree = shop.checkout(run.worktree);
  github.openPull({ head: run.branch, fork: true, files: { "fork.txt": "" } });
  expect(await watch()).toEqual([]);

  worktree.commit({ "by-hand.txt": "" });
  worktree.git("push", "--quiet", "origin", run.branch);
  github.openPull({ head: run.branch, author: "maintainer" });
  shop.write({ [`${run.worktree}/draft.txt`]: "" });
  expect(await watch()).toEqual(["opened", "review", "waiting"]);
  expect([shop.turns("critic"), worktree.git("status", "--short")]).toEqual([2, "?? draft.txt"]);

  worktree.git("clean", "--force");
  worktree.git("commit", "--amend", "--message", "Say it better");
  worktree.git("push", "--quiet", "--force", "origin", run.branch);
  expect(await watch()).toEqual(["verify", "ended"]);

  const merged = github.mergePull(2);
  expect(await watch()).toEqual(["merged"]);
  expect(shop.task(run)).toMatchObject({ status: "done", landed: { commit: merged } });
  expect(github.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

slowTest("--skip-native-review-fanout holds for a pull request that was opened by hand", async () => {
  const { shop, github, watch } = await watchedShop({ check: "sh check.sh", reviewers: ["critic"] });
  const run = await shop.json([
    "agent",
    "implement",
    "coder",
    "Fix the limit",
    "--skip-native-review-fanout",
  ]);
  shop.repo.git("push", "--quiet", "origin", run.branch);
  github.openPull({ head: run.branch, author: "maintainer" });
  const theirs = github.push(run.branch, { "theirs.txt": "" });

  expect(await watch()).toEqual(["opened", "commits", "verify", "ended"]);
  expect(shop.task(run).checks).toMatchObject([{ commit: theirs, exit_status: 0 }]);
  expect(shop.turns("critic")).toBe(0);

  // A question that nobody answers in time does not hold the task for ever.
  shop.next(
    "coder",
    `echo '{"decision": "blocked", "human_questions": [{"id": "a", "prompt": "Why?"}]}'`,
    "echo No.",
  );
  const { root } = await shop.json(["agent", "implement", "coder", "--task", run.task]);
  const file = `${shop.desk}/jobs/${root}.yaml`;
  shop.write({ [file]: shop.read(file).replaceAll("ttl: 24h", "ttl: 1ms") });
  expect(await watch()).toContain("resumed");
  expect((await shop.json(["job", "show", root])).end.reason).toContain("Nobody answered within 1ms");

  github.mergePull(1);
  expect(await watch()).toEqual(["merged"]);
  expect(shop.task(run).done_when[0].proof).toContain("without passing Deskmoot's gate");
});

test("what release 0.1.0 or a killed watcher handled is not handled again, and idle looks leave nothing", async () => {
  const { shop, github, watch } = await watchedShop();
  const run = await shop.run("--pr");
  const folder = `${shop.desk}/work/shop/watch/${run.task.split("/").at(-1)}`;
  const records = () => readdirSync(`${folder}/jobs`, { recursive: true }).sort();
  const listings = async () => [await shop.json(["job", "list"]), readdirSync(`${shop.desk}/jobs`)];
  const listed = await listings();

  // That watcher was killed just after it had begun a run, and still owed a reply.
  github.review(1, "maintainer", "COMMENTED", "Heard long ago");
  github.review(1, "maintainer", "COMMENTED", "Heard at the last moment");
  const [first, second] = github.pull(1).reviews.map(({ id }) => `review ${id}`);
  shop.write({
    [`${folder}.yaml`]: `schema: deskmoot/watch/v1
causes: [${first}]
runs: []
intent: { root: ${run.root}, causes: [${second}] }
reply: { mark: <!-- reply 0123456789abcdef -->, text: It has paused. }
`,
  });
  expect(await watch()).toEqual(["ended"]);
  const kept = records();
  expect(await watch()).toEqual([]);
  expect([records(), await listings(), shop.turns("coder")]).toEqual([kept, listed, 1]);
  expect(github.pull(1).comments).toMatchObject([{ body: expect.stringContaining("It has paused.") }]);

  github.comment(1, "maintainer", "/deskmoot resume run-00000000");
  github.review(1, "maintainer", "COMMENTED", "New");
  shop.next("coder", "echo more > limit.txt");
  expect(await watch()).toEqual(["refused", "feedback", "ended"]);

  // As if each reply and the run's start had taken effect just before a kill.
  const effects = records().filter((file) => /(reply|start-run)\.yaml$/.test(file));
  expect(effects).toHaveLength(3);
  for (const file of effects) {
    const [job, step] = [`${folder}/jobs/${file}`, `${folder}/jobs/${file.split("/")[0]}.yaml`];
    shop.write({
      [job]: shop.read(job).replace("state: done", "state: running"),
      [step]: shop.read(step).replace(/^end:.*\n( .*\n)*/m, ""),
    });
  }
  expect(await watch()).toEqual(["refused", "feedback"]);
  expect([shop.turns("coder"), github.pull(1).comments.length]).toEqual([2, 3]);
});
