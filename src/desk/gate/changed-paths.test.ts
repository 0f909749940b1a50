import { expect, test } from "vitest";
import { eitherList, protectedAmong } from "./changed-paths.ts";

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

test("of two lists, neither takes a path out of the other", () => {
  const lists = [[], ["test"], ["!test"], ["test", "!*.js"], ["web", "!*.lock"], ["*.js", "*.lock"]];
  for (const [first, second] of lists.flatMap((one) => lists.map((other) => [one, other]))) {
    const covered = [...protectedAmong(PATHS, first), ...protectedAmong(PATHS, second)];
    expect(protectedAmong(PATHS, eitherList(first, second))).toEqual(
      PATHS.filter((path) => covered.includes(path)),
    );
  }
});
