import { expect, test } from "vitest";
import { isTestFile, protectedAmong } from "./changed-paths.ts";

const PATHS = [
  "test/a.js",
  "test/.keep",
  "web/test/b.js",
  "tests.md",
  "web/yarn.lock",
  ".github/ci.yml",
  "app/[id]/(a)/x\n.ts",
];

test.each([
  [["test"], ["test/a.js", "test/.keep", "web/test/b.js"]],
  [["test/"], ["test/a.js", "test/.keep", "web/test/b.js"]],
  [["./test/**"], ["test/a.js", "test/.keep"]],
  [["/test"], ["test/a.js", "test/.keep"]],
  [["web/*"], ["web/test/b.js", "web/yarn.lock"]],
  [["*.lock"], ["web/yarn.lock"]],
  [["*.{yml,ts}"], [".github/ci.yml", "app/[id]/(a)/x\n.ts"]],
  [["app/[id]/(a)"], ["app/[id]/(a)/x\n.ts"]],
  [["test", "!*.js"], ["test/.keep"]],
  [["."], PATHS],
  [["", "tes"], []],
])("%j protects %j", (globs, expected) => {
  expect(protectedAmong(PATHS, globs)).toEqual(expected);
});

test("test files are known by their folder or name", () => {
  const tests = [
    "test.js",
    "a/__tests__/b.js",
    "a.spec.tsx",
    "a_test.go",
    "pkg/test_a.py",
    "src/CartTest.java",
  ];
  const others = ["src/latest.js", "contest/a.js", "src/Contest.java", "attest.go", "src/inspect.ts"];
  expect([...tests, ...others].filter(isTestFile)).toEqual(tests);
});
