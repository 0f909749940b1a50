import fc from "fast-check";
import { expect, test } from "vitest";
import { Refusal } from "../../src/base/refusal.ts";
import { readTaskList } from "../../src/features/backlog/intake/list.ts";
import { COMMON_PIECES, PARSERS } from "./parsers.ts";

// For a long run: FUZZ_RUNS=20000 npx vitest run test/fuzz --testTimeout 0
const numRuns = Number(process.env.FUZZ_RUNS ?? 60);

async function answersOrRefuses(parse, text) {
  try {
    await parse(text);
  } catch (error) {
    expect(error).toBeInstanceOf(Refusal);
  }
}

test.each(Object.entries(PARSERS))("any %s is read or refused", async (_, [parse, pieces]) => {
  const text = fc.string({ unit: fc.constantFrom(...pieces, ...COMMON_PIECES), maxLength: 12, size: "max" });
  await fc.assert(
    fc.asyncProperty(text, (each) => answersOrRefuses(parse, each)),
    { seed: 11, numRuns },
  );
});

// In quadratic time, each of these takes minutes.
test.each([
  ["checklist", "- [ ] a\n  ", "<!--`[*a ", "b"],
  ["checklist", "- [ ] a", "(id: b)", ""],
  ["checklist", "a\n", " ", "b"],
  ["spec-kit plan", "## Dependencies\n", "T001 after ", ""],
  ["task-master file", '{"tasks":[', '{"id":1},', "]}"],
  ["task-master file", "", "[", ""],
  ["proposal", "", "- ", "b"],
  ["task list", "", "[", ""],
  ["manifests", "", "test ", ""],
  ["globs", "", "+(", ""],
  ["JSON settings", "", "[", ""],
  ["manifests", '{"scripts":{"test":"echo ', "no test ", '|"}}'],
  ["remote URL", "https://a", "/", "b"],
  ["screen", "", "\x1b]", ""],
  ["hint", "", ", or [", ""],
  ["check script", "", "cd a\n", ""],
  ["reset time", "try again in ", "1", ""],
])("a long and repetitive %s comes to an end: %j %j", async (name, start, repeated, end) => {
  await answersOrRefuses(PARSERS[name][0], start + repeated.repeat(400_000 / repeated.length) + end);
});

test("merges that double at every step come to an end", () => {
  const steps = Array.from({ length: 40 }, (_, n) => `- &a${n + 1} { <<: [*a${n}, *a${n}] }\n`);
  expect(readTaskList("a.yaml", `- &a0 { title: a }\n${steps.join("")}`).entries).toHaveLength(41);
});
