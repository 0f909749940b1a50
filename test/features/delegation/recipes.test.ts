import { expect, test } from "vitest";
import { CHECK, expectNothingLeft, leg, plan, recipeShop, say } from "./recipe-shop.ts";

const OFF_BY_ONE = { title: "Off by one", severity: "high", file: "new.txt", line: 1 };
const objection = (...findings) => say({ decision: "changes_requested", summary: "Not yet.", findings });
const BOAST = say({ decision: "implemented", summary: "It is all done." });
const TWO_LEGS = say(plan(leg("top", "implement", "coder"), leg("bottom", "implement", "coder")));
const replace = (from, to) => `sed 's/${from}/${to}/' list.txt > next && mv next list.txt`;

/** No lens answers until all three have started. */
const together = (script) => `touch "$TMPDIR/started-$name"
until [ $(ls "$TMPDIR" | grep -c started-) = 3 ]; do sleep 0.05; done
${script}`;

test("a panel reads the uncommitted change side by side, and its coordinator cannot wave it through", async () => {
  const shop = recipeShop({
    "correctness-security": together(objection(OFF_BY_ONE)),
    "performance-maintainability": together(say({ decision: "approved" })),
    "tests-edge-cases": together(objection({ ...OFF_BY_ONE, title: "It is off by one" })),
    continue: say({ decision: "approved", summary: "Ship it." }),
  });
  shop.write({ "shop/new.txt": "an untracked line\n" });

  const run = await shop.follow("review-panel");

  expect(run.status, run.stderr).toBe(1);
  expect(run.stdout).toContain("Changes requested by correctness-security (coder), tests-edge-cases (lead).");
  expect(run.stdout.match(/new\.txt:1/g)).toHaveLength(1);
  expect(run.stdout).not.toContain("Ship it.");
  expect(shop.heard("tests-edge-cases")).toContain("+an untracked line");
  expect(shop.repo.git("status", "--short")).toBe("?? new.txt");
  expectNothingLeft(shop.repo);
});

test("a lens that breaks down is no approval, and what the others found is still told", async () => {
  const shop = recipeShop({ first: say(plan()), "correctness-security": "exit 1" });
  shop.write({ "shop/new.txt": "a line\n", "parts/tests-edge-cases": objection(OFF_BY_ONE) });

  const run = await shop.follow("review-panel", "--json");

  expect(run).toMatchObject({ status: 1, json: { decision: "changes_requested", findings: [OFF_BY_ONE] } });
  expect(run.json.summary).toContain("No verdict from correctness-security");
});

test("an agent that has the recipe's template convenes the panel, even alone", async () => {
  const shop = recipeShop({}, ["lead"]);
  shop.repo.git("checkout", "-qb", "feature");
  shop.repo.commit({ "new.txt": "a committed line\n" });
  const review = 'orchestrate review-panel "Review PR #7."';

  expect((await shop.cli(review)).stderr).toContain("--recipe review-panel");
  await shop.cli("agent template update review-panel");
  await shop.cli("agent start review-panel --runtime lead --template review-panel");
  const unfetched = await shop.cli(review);
  expect(unfetched).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/#7 cannot be fetched.*--branch/s),
  });
  const run = await shop.cli(`${review} --base main`);

  expect(run.status, run.stderr).toBe(0);
  expect(run.stdout).toContain("Not independent: every lens ran on lead.");
  expect(shop.heard("correctness-security")).toContain("+a committed line");
  expect(shop.heard("first").match(/You chair a panel/g)).toHaveLength(1);
});

test("legs that share a file are reported, verified as one, and landed", async () => {
  const shop = recipeShop({
    first: TWO_LEGS,
    top: replace("one", "first"),
    bottom: replace("nine", "last"),
    verify: `grep -q first list.txt && grep -q last list.txt && touch built && ${say({ decision: "approved" })}`,
  });

  const run = await shop.follow("decompose-and-verify", ...CHECK, "--json");

  expect(run.json, run.stderr).toMatchObject({ outcome: "ready" });
  expect(await shop.legs()).toEqual(["bottom coder", "top coder", "verify critic"]);
  expect(shop.heard("continue")).toMatch(/list\.txt: top, bottom/);
  expect(run.stderr).toMatch(/list\.txt.*top.*bottom|top.*bottom.*list\.txt/);
  expect(shop.repo.git("diff", "--name-only", "main", run.json.branch)).toBe("list.txt");

  expect(await shop.cli(["task", "land", run.json.project, run.json.task])).toMatchObject({ status: 0 });
  expect(shop.read("shop/list.txt")).toMatch(/^first\n[\s\S]*last\n$/);
  expectNothingLeft(shop.repo, run.json.branch);
});

test("a conflict names the leg and the file", async () => {
  const shop = recipeShop({
    first: TWO_LEGS,
    top: replace("one", "1"),
    bottom: replace("one", "I"),
    continue: BOAST,
  });

  const run = await shop.follow("decompose-and-verify", ...CHECK, "--json");

  expect(run.status).toBe(1);
  expect(run.json.reason).toMatch(/bottom[\s\S]*list\.txt|list\.txt[\s\S]*bottom/);
  expect(shop.repo.git("worktree", "list").split("\n")).toHaveLength(1);
});

test.each([
  ["a red check", { produce: "echo broken > new.txt", continue: BOAST }, /sh check\.sh/],
  ["a failed verify", { verify: objection(OFF_BY_ONE), replan: BOAST }, /Off by one/],
  [
    "a failed verify, by having the same code judged again",
    {
      verify: objection(OFF_BY_ONE),
      replan: say(plan(leg("idle", "implement", "lead"), leg("verify-2", "review", "coder"))),
    },
    /Off by one/,
  ],
])("no continuation overrules %s", async (_, parts, reason) => {
  const shop = recipeShop({ produce: "echo new > new.txt", ...parts });
  const start = shop.repo.git("rev-parse", "main");

  const run = await shop.follow("verifier", ...CHECK, "--merge", "--json");

  expect(run, run.stderr).toMatchObject({ status: 1, json: { outcome: "failed" } });
  expect(run.json.reason).toMatch(reason);
  expect(await shop.cli(["task", "land", run.json.project, run.json.task])).toMatchObject({ status: 1 });
  expect(shop.repo.git("rev-parse", "main")).toBe(start);
});

test("a fix leg and a new verify do turn it into success", async () => {
  const shop = recipeShop({
    produce: "echo wrong > new.txt",
    verify: `if grep -q right new.txt; then ${say({ decision: "approved" })}; else ${objection(OFF_BY_ONE)}; fi`,
    replan: say(plan(leg("fix", "implement", "lead"))),
    fix: "grep -q wrong new.txt && echo right > new.txt",
  });

  const flags = ["--recipe", "verifier", "--skip-native-review-fanout", "--merge", "--json", ...CHECK];
  const run = await shop.cli(["agent", "run", "lead", "Add a line.", ...flags]);

  expect(run.json, run.stderr).toMatchObject({ outcome: "merged" });
  expect(await shop.legs()).toEqual(["fix lead", "produce lead", "verify coder", "verify coder"]);
  expect(shop.read("shop/new.txt")).toBe("right\n");
  expectNothingLeft(shop.repo, run.json.branch);
});

test("one agent that only talks still delivers, and the lack of a second is said", async () => {
  const shop = recipeShop({ produce: "echo new > new.txt" }, ["lead"]);

  const run = await shop.follow("verifier", ...CHECK);

  expect(run.status, run.stderr).toBe(0);
  expect(run.stdout).toContain("Not independent: lead verified its own work");
  expect(run.stdout).toContain("deskmoot task land");

  const [, task] = run.stdout.match(/task land shop\/(\S+)/);
  const { title } = (await shop.cli(["task", "open", "shop", task, "--json"])).json;
  expect(shop.repo.git("log", "--format=%s", `main..delivery/${task}`)).toBe(title);

  const asked = await shop.cli(["agent", "ask", "lead", "Is it done?", "--task", task]);
  expect(asked.stdout, asked.stderr).toBe("All is well.\n");
});
