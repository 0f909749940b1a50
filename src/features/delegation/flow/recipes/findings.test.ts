import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeFindings } from "./findings.ts";

const merge = (...lists) => mergeFindings(lists.map((findings, index) => ({ lens: "abc"[index], findings })));
const at = (line, title, rest = {}) => ({ file: "src/limit.js", line, title, ...rest });

test("one fault is given once, at its gravest, with every lens and every remedy", () => {
  expect(
    merge(
      [
        at(3, "Unclear name", { severity: "low" }),
        at(12, "Off by one", { severity: "low", detail: "Use <=." }),
      ],
      [at("12", "The limit is off by one", { severity: "High", file: "./src/limit.js" })],
      [at(13, "off-by-one"), null, {}],
    ),
  ).toEqual([
    {
      ...at("12", "The limit is off by one", { severity: "High", file: "./src/limit.js" }),
      lenses: ["a", "b", "c"],
      also: ["off-by-one", "Off by one — Use <=."],
    },
    at(3, "Unclear name", { severity: "low", lenses: ["a"] }),
  ]);
});

test.each([
  ["plain strings", "No test for zero.", "no test for zero", 1],
  ["a string and an object", "No test", { title: "No test" }, 1],
  ["free-form objects", { message: "Leaks a key" }, { message: "Leaks a key" }, 1],
  ["other alphabets", "Утечка ключа", "Нет теста", 2],
  ["two faults on one line", at(12, "SQL injection"), at(12, "Query in a loop"), 2],
  ["one title in two files", at(12, "No test"), at(12, "No test", { file: "b.js" }), 2],
  ["one title far apart", at(12, "Off by one"), at(90, "Off by one"), 2],
  ["a missing line", at(12, "Off by one"), at(undefined, "Off by one"), 1],
])("%s", (_, one, other, count) => {
  expect(merge([one], [other])).toHaveLength(count);
});

test("a reviewer's own neighbouring findings stay apart", () => {
  expect(merge([at(1, "Unchecked input name"), at(2, "Unchecked input size")])).toHaveLength(2);
});

test("no finding is lost, and a lens that repeats another adds none", () => {
  const title = fc
    .subarray(["leak", "key", "slow", "loop"], { minLength: 1 })
    .map((words) => words.join(" "));
  const findings = fc.array(fc.record({ file: fc.constantFrom("a", "b"), line: fc.nat(6), title }));

  const property = fc.property(findings, findings, (first, second) => {
    const merged = merge(first, second);
    for (const { file, title } of [...first, ...second]) {
      expect(JSON.stringify(merged.filter((finding) => finding.file === file))).toContain(title);
    }
    expect(merge(first, second, second)).toHaveLength(merged.length);
  });
  fc.assert(property, { seed: 5 });
});
