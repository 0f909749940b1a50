import { expect, test } from "vitest";
import { scripted } from "../../../engine/flow.ts";
import { examineCommits } from "./examine.ts";

const edited = [{ path: "a.test.js", status: "modified" }];
const added = [{ path: "b.test.js", status: "added" }];
const harness = [{ path: "conftest.py", status: "added" }];
const weakened = ["a test was skipped"];
const inline = ["src/lib.rs"];

const suiteOf = (fields) => ({
  tests: [],
  harness: [],
  inline: [],
  weakened: [],
  only_weakened: false,
  ...fields,
});

/** Plays the runner. Gives what was found, and the names of the jobs that began together. */
function play(
  changes,
  [oldOnNew, newOnOld, oldOnOld = "passed"] = [],
  { version = 2, exit = 0, failures = ["limit"] } = {},
) {
  const outcomes = {
    "old tests on new code": oldOnNew,
    "new tests on old code": newOnOld,
    "old tests on old code": oldOnOld,
  };
  const [jobs, batches] = [new Map(), []];
  let found: unknown;
  const flow = scripted((script) => {
    found = examineCommits(script, changes, { checks: ["test"], timeout: "1m" });
    return { outcome: "done" };
  });

  while (!found) {
    const specs = flow({ id: "run", flow_version: version }, jobs).flatMap(({ add }) => add ?? []);
    if (specs.length > 0) batches.push(specs.map(({ name }) => name));
    for (const spec of specs) {
      const tests = outcomes[spec.name];
      const result = tests
        ? { tests, failures: tests === "failed" ? failures : [], output: "" }
        : { exit_status: exit };
      jobs.set(`run.${spec.key}`, { ...spec, state: "done", result });
    }
  }
  return { found, batches };
}

const change = (suite, commit = "new") => ({
  commit,
  base: "old",
  suite: suite && suiteOf(suite),
});

test.each([
  ["a new test", { tests: added }, ["passed", "failed"], "unchanged fail clear"],
  ["a new test that shows nothing", { tests: added }, ["passed", "passed"], "unchanged pass clear"],
  ["a project's first test", { tests: added }, ["none ran", "failed", "none ran"], "unchanged fail clear"],
  [
    "the same with a fixture",
    { tests: added, harness },
    ["none ran", "failed", "none ran"],
    "unknown fail reviewer",
  ],
  ["a new test that overrides old ones", { tests: added }, ["failed", "passed"], "fail pass person"],
  ["a new fixture", { tests: edited, harness }, ["passed", "failed"], "pass fail clear"],
  [
    "a needless test removed",
    { tests: edited, weakened, only_weakened: true },
    ["passed", "passed"],
    "pass pass clear",
  ],
  ["changed behaviour", { tests: edited }, ["failed", "failed"], "fail fail reviewer"],
  ["a changed signature", { tests: edited }, ["not built", "not built"], "unknown unknown reviewer"],
  [
    "a wrong test mended on a red base",
    { tests: edited },
    ["failed", "passed", "failed"],
    "fail pass reviewer",
  ],
  ["a loosened test", { tests: edited }, ["failed", "passed"], "fail pass person"],
  ["a deselected test", { harness }, ["failed"], "fail none person"],
  ["the same on a red base", { harness }, ["failed", undefined, "failed"], "fail none person"],
  ["the same behind a broken build", { harness }, ["not built"], "unknown none person"],
  ["the same behind a hang", { harness }, ["not run"], "unknown none person"],
  ["a skip", { tests: edited, weakened, only_weakened: true }, ["failed", "failed"], "fail fail person"],
  [
    "a removal among renamings",
    { tests: edited, weakened, shrunk: true },
    ["not built", "not built"],
    "unknown unknown person",
  ],
  ["inline tests", { inline }, [], "unknown unknown reviewer"],
  ["inline tests and a harmless harness", { inline, harness }, ["passed"], "unknown unknown reviewer"],
  ["an inline test ignored", { inline, weakened, only_weakened: true }, [], "unknown unknown person"],
])("%s", (_, suite, outcomes, expected) => {
  const { old_tests, new_tests, verdict } = play([change(suite)], outcomes).found[0].evidence;
  expect(`${old_tests} ${new_tests} ${verdict}`).toBe(expected);
});

test("a check that names no failure without the new tests may only miss its coverage, so the reviewer judges", () => {
  const { found } = play([change({ tests: added })], ["failed", "failed"], { failures: [] });
  expect(found[0].evidence).toMatchObject({
    old_tests: "unknown",
    verdict: "reviewer",
    unknown_because: expect.stringContaining("names no test"),
  });
});

test("a test that is renamed with its function is left to the reviewer", () => {
  const renamed = change({ tests: edited, weakened });
  expect(play([renamed], ["not built", "not built"]).found[0].evidence.verdict).toBe("reviewer");
});

test("experiments begin with the checks of all commits, and a base is tried once", () => {
  const changes = [change({ harness }, "one"), change({ harness }, "two"), change(undefined, "three")];
  expect(play(changes, ["failed"]).batches).toEqual([
    ["check", "check", "check", "old tests on new code", "old tests on new code"],
    ["old tests on old code"],
  ]);
});

test("a red check gives no evidence, and a run of version 0.1.0 makes none", () => {
  const changes = [change({ tests: edited })];
  expect(play(changes, ["failed", "failed"], { exit: 1 }).found[0].evidence).toBeUndefined();
  expect(play(changes, [], { version: 1 })).toEqual({
    found: [{ runs: [expect.anything()] }],
    batches: [["check"]],
  });
});
