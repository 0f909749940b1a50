import { expect, test } from "vitest";
import { terminal } from "../../support/transcript.ts";
import { refused, scriptedShop } from "./scripted-shop.ts";

const CHECK = ["--check", "node --test"];
const expecting = (value) =>
  `require("node:test")("the limit", () => require("node:assert").equal(require("../limit.js"), ${value}));\n`;
const files = { "limit.js": "module.exports = 1;\n", "test/limit.test.js": expecting(1) };
const RAISE = "echo 'module.exports = 2;' > limit.js";

test("a deleted test that would fail goes back once, and then lands only on a person's word", async () => {
  const shop = scriptedShop({ files });
  shop.next("coder", `${RAISE}; rm test/limit.test.js`, "echo 'That test is obsolete.'");

  const run = await shop.json(["run", "Raise the limit", ...CHECK, "--merge"]);
  expect(run).toMatchObject({ exit: 3, outcome: "paused", rounds: 2 });
  expect(run.evidence).toEqual({ old_tests: "fail", new_tests: "none" });
  expect(shop.heard("coder")).toContain("The old tests fail on the new code (the limit)");
  expect(shop.heard("coder", 1)).toContain("If a test cannot rightly be met");

  expect(await terminal(shop).type(`deskmoot task gate shop ${run.task}`)).toMatchInlineSnapshot(`
    "shut  shop/raise-the-limit-{id1}  delivery/raise-the-limit-{id1} at {commit1}, for main
    The old tests fail on the new code (the limit). No test was added or edited.
    Tests were removed or weakened: test/limit.test.js was deleted.
    - The old tests fail on the new code (the limit). The branch removes or weakens tests (test/limit.test.js was deleted). So it lands only on a person's word.
      next: deskmoot task land shop/raise-the-limit-{id1} --accept "<reason>"
    [exit 1]"
  `);
  expect(await shop.land(run)).toMatchObject(refused("check-changed"));
  expect(await shop.again(run, "--merge")).toMatchObject({ outcome: "paused", rounds: 0 });
  expect(await shop.land(run, "--accept", "It is obsolete")).toMatchObject({ outcome: "merged" });
});

test("a task that version 0.1.0 left ready does not land with a harness that nobody tried", async () => {
  const shop = scriptedShop({
    files: { ...files, "check.sh": "sh inner.sh\n", "inner.sh": "node --test\n" },
  });
  shop.next("coder", `${RAISE}; echo true > inner.sh`);
  const run = await shop.run("--rounds", "1");
  const checks = shop.task(run).checks.map(({ preparation: _, ...check }) => check);
  shop.amendTask(run, { checks, evidence: undefined });

  expect(await shop.land(run)).toMatchObject(refused("unchecked"));
  shop.next("coder", "echo 'It is meant so.'");
  expect(await shop.again(run, "--merge")).toMatchObject({
    outcome: "paused",
    evidence: { old_tests: "fail" },
  });
});

test("the reviewer judges a change of behaviour, and the merge queue repeats no experiment", async () => {
  const shop = scriptedShop({ files });
  shop.next("coder", `${RAISE}; echo '${expecting(2)}' > test/limit.test.js`);

  const run = await shop.json(["run", "Raise the limit", ...CHECK]);
  expect(run).toMatchObject({
    outcome: "ready",
    rounds: 1,
    evidence: { old_tests: "fail", new_tests: "fail" },
  });
  expect(shop.heard("critic")).toMatch(/You must judge each of these failures.*the limit/s);

  shop.repo.write({ "notes.md": "new\n" });
  shop.repo.git("add", "notes.md");
  shop.repo.git("commit", "--message", "Add notes");
  const landing = await terminal(shop).type(`deskmoot task land shop ${run.task}`);
  expect(landing).toMatchInlineSnapshot(`
    "… merge
    ✓ merge
    … check merge (node --test)
    ✓ check merge (node --test): passed
    … land
    ✓ land
    merged  shop/raise-the-limit-{id1}  Raise the limit
      branch    delivery/raise-the-limit-{id1} at {commit1}
      changes   2 files, +3 -2
                limit.js +1 -1
                test/limit.test.js +2 -1
      proof     node --test exited 0
      evidence  The old tests fail on the new code (the limit). Whether that is wanted is for the reviewer to judge. The change's tests fail on the old code.
      verdict   APPROVE by critic: As I see it.
      landed    on main as {commit2}
      time      {time}"
  `);
});

test("the reviewer hears of a red check on code that has hardly changed", async () => {
  const shop = scriptedShop();
  shop.next("coder", "echo broken > limit.txt", "echo fixed > limit.txt");
  await shop.run();
  expect(shop.heard("critic")).toMatch(/`sh check.sh` was red on \w+, and the diff has hardly changed/);
});
