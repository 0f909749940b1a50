import fc from "fast-check";
import { expect, test } from "vitest";
import { readDelegations } from "./delegation.ts";

const leg = (id, fields = {}) => ({ id, action: "ask", prompt: "Look", agent: "a", ...fields });
const read = (...delegations) => readDelegations({ decision: "approved", delegations });

test("a sound set is kept, without the blanks that models write", () => {
  const worker = { agent: "", ephemeral: { runtime: "codex", model: null }, deps: ["a"], timeout: "10m" };
  expect(read(leg("a", { deps: null }), leg("b", worker)).set).toEqual([
    leg("a"),
    leg("b", { ...worker, agent: undefined, ephemeral: { runtime: "codex" } }),
  ]);
});

test("faults of every kind are named together", () => {
  const { faults } = read(
    leg("a", { deps: ["b"], action: "deploy" }),
    leg("b", { deps: ["a", "ghost"], ephemeral: { runtime: "codex" } }),
    leg("c", { agent: undefined, timeout: "soon", artifacts: ["plan"] }),
    leg("C", { quorum: 9, depends_on: ["a"] }),
    "do it",
  );
  expect(faults).toMatchInlineSnapshot(`
    [
      "delegation "a": "action" must be one of ask, review, implement (found "deploy")",
      "delegation "b": give exactly one of "agent" and "ephemeral" (found both)",
      "delegation "b": "deps" names "ghost", which is not in this set",
      "delegation "c": "timeout" must be a number above zero with its unit, such as 90s, 30m or 1h30m (found "soon")",
      "delegation "c": give exactly one of "agent" and "ephemeral" (found neither)",
      "delegation "c": "artifacts" needs an "artifact_body" in the result",
      "delegation "C": a delegation has no field "depends_on", only id, action, prompt, agent, ephemeral, deps, timeout, retry, fingerprint, model, effort, phase, worktree, artifacts, failure_policy, synthesis_rule, quorum",
      "delegation 5: "id" is missing or wrong: a delegation is an object with an "id", an "action" and a "prompt" (found undefined)",
      "delegation 5: "action" is missing or wrong: a delegation is an object with an "id", an "action" and a "prompt" (found undefined)",
      "delegation 5: "prompt" is missing or wrong: a delegation is an object with an "id", an "action" and a "prompt" (found undefined)",
      "delegation 5: give exactly one of "agent" and "ephemeral" (found neither)",
      "the id "c" is used 2 times",
      "delegation "C": "quorum" is more than the 5 in this set",
      ""deps" form a cycle: "a" waits for "b" waits for "a"",
    ]
  `);
});

test.each([
  [[leg("a", { deps: ["a"] })], /cycle/],
  [[leg("a", { deps: ["b"], fingerprint: "f" }), leg("b", { fingerprint: "f" })], /cycle/],
  [[leg("a", { fingerprint: "f" }), leg("b", { fingerprint: "f", action: "review" })], /not their "action"/],
  [[leg("a", { synthesis_rule: "quorum" })], /needs a "quorum"/],
  [[leg("../a")], /"id" must be/],
  [[leg("a", { model: "--dangerously-skip-permissions" })], /"model" must be a name/],
  [[leg("a", { agent: undefined, ephemeral: { runtime: "pi", executable: "sh" } })], /no field "executable"/],
  [[leg("a", { retry: 1e6 })], /"retry" must be/],
  [[leg("a", { prompt: "x".repeat(100_001) })], /"prompt" must have at most/],
  [Array(1001).fill({}), /1000 is the most/],
])("set %# has one fault", (set, words) => {
  expect(read(...set)).toEqual({ faults: [expect.stringMatching(words)] });
});

test("a skipped result cannot delegate", () => {
  expect(readDelegations({ decision: "skipped", delegations: [leg("a")] }).faults).toHaveLength(1);
});

test("a set is taken exactly when its legs can be put in order", () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(5), { maxLength: 2 }), { maxLength: 6 });
  const property = fc.property(graphs, (graph) => {
    const done = new Set();
    for (const _ of graph) {
      for (const [id, deps] of graph.entries()) if (deps.every((dep) => done.has(dep))) done.add(id);
    }
    const set = graph.map((deps, id) => leg(`${id}`, { deps: deps.map(String) }));
    expect("set" in read(...set)).toBe(done.size === graph.length);
  });
  fc.assert(property, { seed: 11, numRuns: 1000 });
});

test("any JSON in any field is taken or refused, and never throws", () => {
  const names = fc.constantFrom("id", "deps", "ephemeral", "fingerprint", "quorum", "timeout", "artifacts");
  const sets = fc.array(fc.dictionary(names, fc.jsonValue({ maxDepth: 2 })), { minLength: 1, maxLength: 3 });
  const property = fc.property(sets, (set) => {
    const { set: taken, faults } = read(...set.map((fields, index) => leg(`${index}`, fields)));
    expect((taken ?? faults).length).toBeGreaterThan(0);
  });
  fc.assert(property, { seed: 12, numRuns: 500 });
});
