import { dirname } from "node:path";
import { dump, load } from "js-yaml";
import { expect, test } from "vitest";
import { readChange } from "../../../src/apps/dashboard/api/task/changes.ts";
import { Store } from "../../../src/store/store.ts";
import { withPrices } from "../../support/prices.ts";
import { slowTest } from "../../support/size.ts";
import { decide, refused, scriptedShop } from "../run/scripted-shop.ts";

const AGENTS = ["critic", "alpha", "beta", "gamma"];
const named = (...agents) => agents.flatMap((agent) => ["--agent", agent]);
const writes = (text) => `echo ${text} > limit.txt`;

/** Puts first the change whose diff adds this line, of two. */
const prefers = (line) => `prompt=$(dirname "$0")/../plays/critic/heard/$turn
best=$(grep -e '^## Change' -e '^+${line}$' "$prompt" | grep -B1 '^+' | head -1 | cut -c11)
echo '{"decision":"approved","summary":"It is plainer.","ranking":["'$best'","'$(echo $best | tr AB BA)'"]}'`;

test("the ranked winner is reviewed, a person picks another, and gc clears the rest", async () => {
  const check = 'for test in tests/*.test.sh; do sh "$test" || exit 1; done\n! grep broken limit.txt\n';
  const shop = scriptedShop({ agents: AGENTS, files: { "check.sh": check, "tests/old.test.sh": "true\n" } });
  shop.next("alpha", `${writes("one")}; echo 'grep -q one limit.txt' > tests/new.test.sh`);
  shop.next("beta", writes("broken"), writes("two"), writes("two-mended"));
  shop.next("gamma", `${writes("three")}; exit 1`);
  shop.next("critic", prefers("two"), decide("changes_requested"));

  const run = await shop.run(...named("alpha", "beta", "gamma"));
  expect(run, run.stderr).toMatchObject({ exit: 0, outcome: "ready", rounds: 3 });
  expect(run.candidates).toMatchObject([
    { number: 1, agent: "alpha", checks: "passed", chosen: false, rank: 2, rival_tests: [] },
    {
      number: 2,
      agent: "beta",
      checks: "passed",
      chosen: true,
      rounds: 2,
      rival_tests: [{ of: 1, result: "fail" }],
    },
    { number: 3, agent: "gamma", checks: "failed", chosen: false, commit: null, dropped: expect.any(String) },
  ]);
  expect(run.chosen_because).toContain("It is plainer.");
  expect(shop.heard("critic", 2)).toMatch(/The new tests of change [AB] fail on it/);
  expect(shop.heard("critic", 2)).not.toMatch(/alpha|beta|candidate/);
  expect(shop.repo.git("show", `${run.branch}:limit.txt`)).toContain("two-mended");

  const task = `${run.project}/${run.task}`;
  const diffOf = async (name) => (await shop.json(["task", "diff", task, "--candidate", name])).diff;
  expect(await diffOf("3")).toContain("+three");
  const rival = { project: run.project, id: run.task, candidate: "1" };
  expect(await readChange(new Store(shop.desk), rival, shop.env)).toMatchObject({
    files: [{ path: "limit.txt" }, { path: "tests/new.test.sh" }],
    findings: [],
    takesFeedback: false,
  });
  expect(await shop.json(["task", "pick", task, "9"])).toMatchObject(refused("not-found"));

  const picked = await shop.cli(["task", "pick", task, "alpha"]);
  expect(picked.stdout, picked.stderr).toMatch(/chosen +1 alpha +\w+ +passed/);
  expect(shop.heard("critic")).toContain("+one");
  expect(await diffOf("beta")).toContain("+two-mended");

  const branches = () => shop.repo.git("branch", "--list", "*candidate*");
  await shop.cli("gc");
  expect(branches()).toContain("candidate-2");
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });
  expect(shop.repo.read("limit.txt")).toBe("one\n");
  expect(await shop.json(["task", "pick", task, "2"])).toMatchObject(refused("finished"));
  await shop.cli("gc");
  expect(branches()).toBe("");
});

slowTest("broken old tests count against a candidate, and no author reviews it after picks", async () => {
  const check = 'for test in tests/*.test.sh; do sh "$test" || exit 1; done\n';
  const files = { "check.sh": check, "tests/old.test.sh": "grep -q fine limit.txt\n" };
  const shop = scriptedShop({ agents: AGENTS, files });
  shop.next("alpha", `${writes("one")}; echo 'grep -q one limit.txt' > tests/old.test.sh`);
  shop.next("beta", "seq 20 30 >> limit.txt");

  const run = await shop.run(...named("alpha", "beta"));
  expect(run.chosen_because, run.stderr).toMatch(/^Nobody ranked them.* Candidate 2 was taken/);
  expect(shop.heard("critic", 1)).toContain("The old tests fail on the new code");

  shop.next("critic", "echo more >> limit.txt");
  expect(await shop.again(run, "--agent", "critic", "Add more")).toMatchObject({ outcome: "ready" });
  const pick = (name) => shop.json(["task", "pick", run.project, run.task, name]);
  const first = await pick("1");
  expect(first).toMatchObject({ outcome: "ready" });

  // As a kill leaves it once the branch has moved.
  const adoption = `${shop.desk}/jobs/${first.root}/adopt.yaml`;
  const { result, ...begun } = load(shop.read(adoption));
  shop.write({ [adoption]: dump({ ...begun, state: "running" }) });

  const turns = shop.turns("critic");
  expect(await pick("2")).toMatchObject({ outcome: "ready" });
  expect(shop.repo.git("show", `${run.branch}:limit.txt`)).toContain("more");
  expect(shop.turns("critic")).toBe(turns);
});

test("if none passes each says why, and a choice that was made outlasts a resume", async () => {
  const shop = scriptedShop({ agents: AGENTS });
  shop.next("alpha", "echo Out of memory >&2; exit 1", "exit 1");
  shop.next("beta", decide("blocked", "Which limit?"), writes("two"));
  shop.next("critic", "exit 1", "exit 1");

  const run = await shop.run(...named("alpha", "beta"));
  expect(run).toMatchObject({ exit: 3, commit: null, worktree: null });
  expect(run.reason).toMatch(/1 \(alpha\): .*Out of memory.*2 \(beta\): beta asks: Which limit\?/s);

  const unreviewed = await shop.json(["resume", run.root, "answer", "The upper one."]);
  expect(unreviewed).toMatchObject({ outcome: "failed", chosen_because: "Only candidate 2 was left." });
  expect(shop.heard("beta")).toContain("The upper one.");

  expect(await shop.json(["resume", run.root])).toMatchObject({ outcome: "ready" });
  expect(shop.turns("alpha")).toBe(2);
  expect(shop.heard("critic", 2)).toContain("You are reviewing");
});

test("in the sandbox a candidate finds no rival, and a missing ranking is owned up to", async () => {
  const shop = scriptedShop({ agents: AGENTS });
  shop.confine({ write: [shop.root], read: [dirname(shop.program())] });
  const look = `git log --all --format='%D %s' -p; ls "$ATDD_WORKFLOW_ROOT"/jobs/*/ ..; ${process.execPath} ${shop.program()} job list 2>&1`;
  const done = `${shop.root}/alpha-checked`;
  shop.next("alpha", writes("broken-one"), `touch ${done}; ${writes("one")}`);
  shop.next(
    "beta",
    `until [ -f ${done} ]; do sleep 0.05; done; ${writes("broken")}`,
    `(${look}) > ${shop.root}/seen; printf 'a\\nb\\n' > limit.txt`,
  );
  shop.next("gamma", `${writes("three")}; echo 'exit 0' > check.sh`, "true");

  const run = await shop.run(...named("alpha", "beta", "gamma"), "--merge");
  expect(run, run.stderr).toMatchObject({ outcome: "merged" });
  expect(shop.read("seen")).toContain("candidate-2");
  expect(shop.read("seen")).toContain("candidates are kept apart");
  expect(shop.read("seen")).not.toMatch(/candidate-[13]|broken-one|c1-/);
  expect(run.chosen_because).toMatch(/^Nobody ranked them. critic gave no usable ranking. Candidate 1/);
  expect(run.candidates[2].dropped).toContain("person's word");
});

test("a cancelled candidate stops no other, and a discard clears every worktree", async () => {
  const shop = scriptedShop({ agents: AGENTS });
  shop.next("alpha", `${writes("one")}; touch ${shop.root}/began; sleep 600`);
  shop.next("beta", `until [ -f ${shop.root}/go ]; do sleep 0.05; done; touch ${shop.root}/went; sleep 600`);

  const run = await shop.run(...named("alpha", "beta"), "--detach");
  await shop.waitFor(() => shop.exists("began"));
  expect(await shop.json(["job", "cancel", `${run.root}.c1-implement-1`])).toMatchObject({ exit: 0 });
  shop.write({ go: "" });
  await shop.waitFor(() => shop.exists("went"));

  expect(await shop.json(["task", "discard", run.project, run.task])).toMatchObject({ exit: 0 });
  expect(shop.repo.git("worktree", "list")).not.toContain("candidate");
  expect(shop.repo.git("show", `${run.branch}-candidate-1:limit.txt`)).toContain("one");

  const again = await shop.again(run, "--candidates", "2");
  expect(again).toMatchObject(refused("begun"));
  expect(await shop.json(["task", "pick", run.project, run.task, "1"])).toMatchObject({ outcome: "ready" });

  for (const flags of [
    ["--candidates", "9"],
    ["--candidates", "1", ...named("alpha", "beta")],
  ]) {
    expect(await shop.run(...flags)).toMatchObject({ exit: 2 });
  }
  expect(await shop.json(["run", "--ready", "--candidates", "2"])).toMatchObject({ exit: 2 });
});

test("--max-cost stops them all, and nobody waits for one that is at its usage limit", async () => {
  const play = `case $DESKMOOT_JOB in *implement-1) ${writes("broken")} ;; *) ${writes("two")} ;; esac`;
  const shop = withPrices(scriptedShop(), play);
  const refusal = {
    type: "result",
    subtype: "success",
    is_error: true,
    result: "Claude AI usage limit reached",
  };
  const limited = { id: "limited", runtime: "claude", executable: `${shop.root}/limited` };
  const portfolio = load(shop.read(`${shop.desk}/models.yaml`));
  shop.write({
    limited: `#!/bin/sh\nread -r prompt\necho '${JSON.stringify(refusal)}'\nexit 1\n`,
    [`${shop.desk}/models.yaml`]: dump({ ...portfolio, models: [...portfolio.models, limited] }),
  });

  const run = await shop.run(...named("paid", "limited"), "--max-cost", "0.4");
  expect(run).toMatchObject({ outcome: "failed", reason: expect.stringContaining("--max-cost is $0.40") });

  const raised = await shop.json(["resume", run.root, "--max-cost", "5"]);
  expect(raised, raised.stderr).toMatchObject({ outcome: "ready" });
  expect(raised.candidates).toMatchObject([
    { chosen: true, usage: { cost_usd: 0.8 } },
    { dropped: expect.stringContaining("It is at its usage limit until") },
  ]);
});
