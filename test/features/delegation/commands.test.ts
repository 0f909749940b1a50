import { expect, test } from "vitest";
import { intentOf } from "../../../src/features/delegation/intent.ts";
import { CHECK, decide, refused, scriptedShop } from "../run/scripted-shop.ts";

const delegate = (...delegations) =>
  `echo '${JSON.stringify({ decision: "approved", summary: "Planned.", delegations })}'`;
const build = { id: "build", agent: "coder", action: "implement", prompt: "Fix it." };
const look = (agent) => ({ id: "look", agent, action: "review", prompt: "Judge it.", deps: ["build"] });
const DONE = decide("implemented");
const BREAK = "echo broken > limit.txt";

function orchestraShop() {
  const shop = scriptedShop({ agents: ["coder", "critic", "lead"] });
  return {
    ...shop,
    orchestrate: (...flags) => shop.json(["orchestrate", "lead", "Fix the limit", ...CHECK, ...flags]),
    review: (...args) => shop.json(["agent", "review", ...args]),
    branches: () => shop.repo.git("branch", "--format=%(refname:short)").split("\n"),
  };
}

test.each([
  [{ goal: "Please fix the limit" }, "implement", "implement"],
  [{ goal: "Review the locking" }, "review", "review"],
  [{ goal: "Why does the fix fail?" }, "open", "ask"],
  [{ goal: "Write a poem", inRepository: false }, "open", "ask"],
  [{ goal: "Review it", hasTask: true }, "implement", "implement"],
  [{ goal: "Fix it", coordinates: true }, "open", "ask"],
  [{ recipe: "review-panel", hasTask: true }, "review", "ask"],
  [{ recipe: "verifier" }, "implement", "ask"],
  [{ recipe: "verifier", action: "ask" }, "ask", "ask"],
])("%j is %s work that begins with %s", (cues, work, action) => {
  expect(intentOf({ inRepository: true, ...cues })).toEqual({ work, action });
});

test("a review sees the checkout as it is, touches nothing, and exits 1 on changes_requested", async () => {
  const shop = orchestraShop();
  expect(await shop.review("critic")).toMatchObject(refused("no-change"));

  shop.repo.write({ "limit.txt": "staged\n", ".gitignore": ".env\n", ".env": "hidden\n" });
  shop.repo.git("add", "limit.txt");
  shop.repo.write({ "limit.txt": "edited\n", "new.txt": "untracked\n" });
  const index = shop.repo.read(".git/index");
  const verdict = { decision: "changes_requested", summary: "No.", findings: [{ title: "Off by one" }] };
  shop.next("critic", `test -f new.txt && echo '${JSON.stringify(verdict)}'`);

  const printed = await shop.cli("agent review critic");
  expect(printed.status, printed.stderr).toBe(1);
  expect(printed.stdout).toMatch(/verdict +changes requested: No\.\n +findings .*Off by one/);
  expect(shop.heard("critic")).toMatch(/\+edited[\s\S]*\+untracked/);
  expect(shop.heard("critic")).not.toContain("+hidden");
  expect(shop.repo.read(".git/index")).toBe(index);

  shop.repo.git("switch", "--create", "topic");
  shop.repo.git("commit", "--message", "Stage");
  for (const named of [["main..topic"], ["--branch", "topic"]]) {
    expect(await shop.review("critic", ...named)).toMatchObject({ exit: 0, decision: "approved" });
    expect(shop.heard("critic")).toContain("+staged");
  }
});

test("delegated code is checked once, reviewed, and left as one branch that lands", async () => {
  const shop = orchestraShop();
  shop.next("lead", delegate(build), DONE);

  const run = await shop.orchestrate();
  expect(run).toMatchObject({ exit: 0, outcome: "ready", reviews: [{ reviewer: "critic" }] });
  expect(run.checks).toMatchObject([{ exit_status: 0, commit: run.commit }]);
  expect(shop.branches()).toEqual([run.branch, "main"]);
  const jobs = (await shop.cli("job list --json")).json;
  expect(jobs.filter(({ action }) => action === "check")).toHaveLength(1);

  expect(await shop.land(run)).toMatchObject({ exit: 0, outcome: "merged" });
  expect(shop.repo.read("limit.txt")).toBe("fixed\n");
});

test("no last word outweighs a red check, and run and orchestrate go on with the task", async () => {
  const shop = orchestraShop();
  shop.next("lead", delegate(build), DONE);
  shop.next("coder", BREAK);

  const run = await shop.orchestrate("--merge");
  expect(run).toMatchObject({ exit: 1, outcome: "failed", checks: [{ exit_status: 1 }] });
  expect(await shop.land(run, "--accept", "Trust me")).toMatchObject(refused("red-check"));
  expect(await shop.again(run, "--no-merge")).toMatchObject({
    outcome: "ready",
    reviews: [{ reviewer: "critic" }],
  });

  shop.next("lead", delegate(build), DONE);
  shop.next("coder", "cp limit.txt more.txt");
  const more = await shop.json(["orchestrate", "lead", "Copy it", "--task", `shop/${run.task}`, "--merge"]);
  expect(more).toMatchObject({ exit: 0, outcome: "merged", task: run.task });
  expect(shop.repo.read("more.txt")).toBe("fixed\n");
});

test("resume runs a tree's red check again, and no agent", async () => {
  const shop = orchestraShop();
  shop.next("lead", delegate(build), DONE);

  const run = await shop.orchestrate("--merge", "--check", "test -e ~/online");
  expect(await shop.json(["resume", run.root])).toMatchObject({ exit: 1, outcome: "failed" });
  shop.write({ "home/online": "" });
  expect(await shop.json(["resume", run.root])).toMatchObject({ exit: 0, outcome: "merged" });
  expect([shop.turns("lead"), shop.turns("coder")]).toEqual([2, 1]);
  expect(shop.task(run).done_when[0].proof).toMatch(/online` exited 1 .*online` exited 0 on a rerun/);
});

test("without the native review, only an independent verdict opens the gate", async () => {
  const shop = orchestraShop();
  shop.next("lead", delegate(build, look("coder")), DONE);

  const run = await shop.orchestrate("--skip-native-review-fanout");
  expect(run).toMatchObject({ exit: 0, outcome: "done", reviews: [] });
  expect(await shop.review("coder", "--task", `shop/${run.task}`)).toMatchObject({ decision: "approved" });
  expect(await shop.land(run)).toMatchObject(refused("unreviewed"));
  await shop.review("critic", "--task", `shop/${run.task}`);
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });

  shop.amend("shop/project.yaml", { reviewers: ["lead"] });
  shop.next("lead", delegate(build, look("critic")), DONE);
  shop.next("coder", "echo again > limit.txt");
  const second = await shop.orchestrate("--skip-native-review-fanout");
  expect(second).toMatchObject({ outcome: "ready", reviews: [{ reviewer: "critic" }] });
  expect(await shop.land(second)).toMatchObject({ outcome: "merged" });
});

test("a recipe on agent run ends in a task, which a panel can review", async () => {
  const shop = orchestraShop();
  shop.next("lead", DONE);
  const run = await shop.json([
    "agent",
    "run",
    "lead",
    "Fix it",
    ...CHECK,
    "--recipe",
    "verifier",
    "--skip-native-review-fanout",
  ]);
  expect(run).toMatchObject({
    exit: 0,
    outcome: "ready",
    reviews: [{ decision: "APPROVE", own_work: false }],
  });

  shop.next("critic", decide("changes_requested"));
  const panel = await shop.json([
    "orchestrate",
    "lead",
    "--recipe",
    "review-panel",
    "--task",
    `shop/${run.task}`,
  ]);
  expect(panel).toMatchObject({ exit: 1, outcome: "done", decision: "changes_requested" });
  expect(await shop.land(run)).toMatchObject(refused("not-approved"));
});

test("an agent that implements alone hears of a red check, as in run", async () => {
  const shop = orchestraShop();
  shop.next("coder", BREAK);

  const run = await shop.json(["agent", "run", "coder", "Fix the limit", ...CHECK, "--merge"]);
  expect(run).toMatchObject({ exit: 0, outcome: "merged", rounds: 2 });
  expect(shop.heard("coder")).toContain("Why the work came back");
});

test("code needs a check and a repository before anything is paid for, and other work needs neither", async () => {
  const shop = orchestraShop();
  const outside = { cwd: shop.home };
  const implement = ["agent", "implement", "coder", "Fix it"];

  expect(await shop.json(implement)).toMatchObject(refused("no-check"));
  expect(await shop.json(implement, outside)).toMatchObject(refused("no-repository"));
  expect((await shop.json(["orchestrate", "verifier", "Fix it"])).error.hint).toContain("--recipe verifier");
  expect(shop.turns("coder")).toBe(0);

  shop.next("lead", delegate({ ...build, action: "ask" }), "echo Forty-two");
  const asked = await shop.json(["orchestrate", "lead", "What is the answer?"], outside);
  expect(asked).toMatchObject({ exit: 0, outcome: "done", answer: "Forty-two" });
  expect(asked.task).toBeUndefined();
});
