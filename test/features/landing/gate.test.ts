import { expect, test } from "vitest";
import { CHECK, decide, refused, scriptedShop } from "../run/scripted-shop.ts";

const gateOf = (shop, { project, task }) => shop.json(["task", "gate", project, task]);
const codesOf = async (shop, run) => (await gateOf(shop, run)).missing.map(({ code }) => code);

test("task gate lists all that is missing, each with its command, and outside records change nothing", async () => {
  const shop = scriptedShop();
  const run = await shop.run();
  const outside = `job open --agent critic --type review --task ${run.task}`;
  expect(await shop.cli(outside)).toMatchObject({ status: 0 });
  expect(await gateOf(shop, run)).toMatchObject({ exit: 0, open: true, commit: run.commit, missing: [] });

  shop.checkout(run.worktree).commit({ "late.txt": "late\n" });
  shop.write({ [`${run.worktree}/loose.txt`]: "loose\n" });
  shop.amendTask(run, { blocker: "Wait for the release" });
  shop.amend("shop/project.yaml", { protect: "late.txt" });
  const job = (await shop.cli(outside)).stdout.trim();
  expect(await shop.cli(`job close ${job} --decision approved`)).toMatchObject({ status: 0 });
  expect(await codesOf(shop, run)).toEqual([
    "blocked",
    "uncommitted",
    "protected",
    "unchecked",
    "unreviewed",
  ]);

  const shown = await shop.cli(`task gate shop ${run.task}`);
  expect(shown.status).toBe(1);
  expect(shown.stdout).toMatch(/^shut {2}shop\/fix/);
  const hints = shown.stdout.match(/next: deskmoot .*/g);
  expect(hints).toEqual([expect.stringContaining("task unblock"), expect.stringContaining("run --task")]);
});

test("a review under way shuts the gate, and its escalation outlasts another's approval until it is answered", async () => {
  const shop = scriptedShop({ agents: ["coder", "critic", "auditor"] });
  const run = await shop.run();
  const wait = `until [ -f '${shop.root}/go' ]; do sleep 0.05; done`;
  shop.next("auditor", `${wait}; ${decide("blocked", "Is this legal?")}`);

  const audit = shop.start(`agent review auditor --task shop/${run.task}`);
  await shop.waitFor(() => shop.turns("auditor") === 1);
  expect(await shop.land(run)).toMatchObject(refused("running"));
  shop.write({ go: "" });
  await audit.finished;

  expect(await shop.cli(`agent review critic --task shop/${run.task}`)).toMatchObject({ status: 0 });
  expect(await shop.land(run)).toMatchObject(refused("escalated"));

  expect(await shop.again(run, "It is legal.", "--merge")).toMatchObject({ outcome: "merged" });
  expect(shop.turns("auditor")).toBe(1);
});

test("a run asks an unanswered objector again, and does not land over work left loose meanwhile", async () => {
  const shop = scriptedShop({ agents: ["coder", "critic", "auditor"] });
  const run = await shop.run();
  shop.next(
    "auditor",
    decide("changes_requested"),
    `echo x > '${run.worktree}/loose.txt'; ${decide("approved")}`,
  );
  await shop.cli(`agent review auditor --task shop/${run.task}`);

  const again = await shop.again(run, "--merge");
  expect(again).toMatchObject({ outcome: "failed", reason: expect.stringContaining("uncommitted work") });
  expect(await codesOf(shop, run)).toEqual(["uncommitted"]);
  expect(shop.read("shop/limit.txt")).toBe("fine\n");
});

test("the project says how branches are named, who reviews, and how work lands", async () => {
  const shop = scriptedShop({ agents: ["coder", "critic", "auditor"] });
  await shop.cli("job open --agent coder");
  const policy = (fields) => shop.amend("shop/project.yaml", fields);

  policy({ branch_prefix: "two words" });
  expect((await shop.run()).error.message).toContain("branch_prefix");
  policy({ branch_prefix: "agents", merge: "Squash", commit_message: "fix: {titel}" });
  expect(await shop.run()).toMatchObject(refused("bad-policy"));
  expect(shop.turns("coder")).toBe(0);

  policy({ commit_message: "fix({project}): {title}", reviewers: ["critic", "auditor"] });
  const before = shop.repo.git("rev-parse", "main");
  const run = await shop.json(["run", "Fix {target} for $&", ...CHECK, "--merge"]);
  expect(run).toMatchObject({ outcome: "merged", branch: `agents/${run.task}` });
  expect([shop.turns("critic"), shop.turns("auditor")]).toEqual([1, 1]);
  expect(shop.repo.git("show", "-s", "--format=%P%n%B", "main")).toContain(
    `${before}\nfix(shop): Fix {target} for $&\n\nDeskmoot-Task: shop/${run.task}`,
  );
  expect(await codesOf(shop, run)).toEqual(["finished"]);
});

test("--skip-native-review-fanout starts no reviewer, and stays with the task", async () => {
  const shop = scriptedShop();
  const run = await shop.json([
    "agent",
    "implement",
    "coder",
    "Fix it",
    ...CHECK,
    "--skip-native-review-fanout",
  ]);
  expect(shop.turns("critic")).toBe(0);
  expect(await codesOf(shop, run)).toEqual(["unreviewed"]);

  await shop.cli(`agent review critic --task shop/${run.task}`);
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });
  expect(shop.task(run).run.skip_native_review_fanout).toBe(true);
});

test("a blocked tree's summary gives its reason, and not the coordinator's delegations", async () => {
  const shop = scriptedShop();
  const leg = { id: "look", action: "ask", agent: "critic", prompt: "Look.", failure_policy: "block_parent" };
  shop.next(
    "coder",
    `echo '${JSON.stringify({ decision: "approved", summary: "Split.", delegations: [leg] })}'`,
  );
  shop.next("critic", decide("failed", "It is dark."));

  const { status, stdout } = await shop.cli(["orchestrate", "coder", "Look round"]);
  expect(status).toBe(1);
  expect(stdout).toContain("It is dark.");
  expect(stdout).not.toMatch(/delegations|approved/);
});
