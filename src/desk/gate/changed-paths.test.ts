import { expect, test } from "vitest";
import { protectedAmong } from "./changed-paths.ts";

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
