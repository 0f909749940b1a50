import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { classifyChange } from "../../../src/ecosystems/suite/classify.ts";
import { composeCommit } from "../../../src/ecosystems/suite/compose.ts";
import { scratch } from "../../support/scratch.ts";

const manifest = (script, version) =>
  `\uFEFF${JSON.stringify({ scripts: { test: script }, dependencies: { rates: version } })}\r\n`;
const testOf = (name) => `test("${name}", () => assert(${name}()));\n`;

function project() {
  const repo = scratch().repository({
    "web/package.json": manifest("node all.js", "1"),
    "web/all.js": "old",
    "web/shop.js": "old",
    "web/test/prüfung.test.js": testOf("limit"),
  });
  const base = repo.git("rev-parse", "HEAD");
  const setting = { base, checks: ["npm test"], folder: "web" };
  return {
    repo,
    base,
    classify: (head) => classifyChange(repo.path, { ...setting, head }),
    compose: (code, suite, withHarness = true) =>
      composeCommit(repo.path, { ...setting, code, suite, withHarness }),
    changed: (from, to) =>
      repo.git("diff", "--name-only", "--no-renames", "-z", from, to).split("\0").slice(0, -1),
  };
}

test("a composed commit has the code of one commit and just the suite of another", async () => {
  const { repo, base, classify, compose, changed } = project();
  const head = repo.commit({
    // Naming the product in the test script does not make it harness, which would put its old text back.
    "web/package.json": manifest("node all.js && node shop.js && node more.js", "2"),
    "web/all.js": "new",
    "web/more.js": "new",
    "web/shop.js": "new",
    "web/test/prüfung.test.js": null,
    "web/test/tax.test.js": testOf("tax"),
  });

  expect(await classify(head)).toEqual({
    tests: [
      { path: "web/test/prüfung.test.js", status: "deleted" },
      { path: "web/test/tax.test.js", status: "added" },
    ],
    harness: [
      { path: "web/all.js", status: "modified" },
      { path: "web/package.json", status: "modified" },
    ],
    inline: [],
    weakened: ['web/test/prüfung.test.js: "limit" was removed'],
    only_weakened: false,
  });

  const oldSuite = await compose(head, base);
  expect(changed(base, oldSuite)).toEqual(["web/more.js", "web/package.json", "web/shop.js"]);
  expect(JSON.parse(repo.git("show", `${oldSuite}:web/package.json`))).toEqual(
    JSON.parse(manifest("node all.js", "2").slice(1)),
  );
  expect(repo.git("log", "-1", "--format=%at %ct %P", oldSuite)).toBe(`946684800 946684800 ${head}`);

  expect(changed(head, await compose(base, head))).toEqual(["web/package.json", "web/shop.js"]);
  expect(changed(base, await compose(base, head, false))).toEqual([
    "web/test/prüfung.test.js",
    "web/test/tax.test.js",
  ]);
});

test("comments and empty tests do not make up for a removed test", async () => {
  const { repo, classify } = project();
  const padding = `${"// padding\n".repeat(9)}test("empty", () => {});\n`;
  const head = repo.commit({ "web/test/prüfung.test.js": padding });
  expect(await classify(head)).toMatchObject({ shrunk: true });
});

test("a link in the place of the tests' folder gives way to the old tests", async () => {
  const { repo, base, classify, compose, changed } = project();
  repo.write({ "web/test": null });
  symlinkSync("elsewhere", join(repo.path, "web/test"));
  const head = repo.commit({});

  expect(await classify(head)).toMatchObject({ only_weakened: true });
  expect(changed(base, await compose(head, base))).toEqual([]);
});

test("a change to code and dependencies alone has no suite to compare", async () => {
  const { repo, base, classify, compose } = project();
  const head = repo.commit({ "web/shop.js": "new", "web/package.json": manifest("node all.js", "2") });

  expect(await classify(head)).toEqual({
    tests: [],
    harness: [],
    inline: [],
    weakened: [],
    only_weakened: false,
  });
  expect(await compose(head, base)).toBe(head);
});
