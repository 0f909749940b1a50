import { expect, test } from "vitest";
import { changesToChecks } from "./definition.ts";

const scripts = (scripts, others = {}) => JSON.stringify({ scripts, ...others });

function changes(command, base, edits) {
  const branch = { ...base, ...edits };
  return changesToChecks(
    [command],
    Object.keys(edits),
    async (path) => base[path],
    async (path) => branch[path],
  );
}

const SCRIPTS = {
  test: "npm run lint && run-s unit:*",
  lint: "biome check",
  "unit:a": "vitest",
  docs: "typedoc",
};

test.each([
  [{ test: "true" }, ['the "test" script in package.json was changed']],
  [{ pretest: "rm -r test" }, ['the "pretest" script in package.json was added']],
  [{ lint: undefined }, ['the "lint" script in package.json was removed']],
  [{ postlint: "true" }, ['the "postlint" script in package.json was added']],
  [{ "unit:a": "true" }, ['the "unit:a" script in package.json was changed']],
  [{ docs: "true" }, []],
])("the scripts that npm test runs are part of it: %o", async (edit, expected) => {
  const after = scripts({ ...SCRIPTS, ...edit }, { version: "2.0.0" });
  expect(await changes("npm test", { "package.json": scripts(SCRIPTS) }, { "package.json": after })).toEqual(
    expected,
  );
});

test.each([
  "cd web && npm test",
  "(cd api && make); cd ./web/src; CI=1 timeout 60 npm t",
  "npm --prefix web run test -- --silent",
  "pnpm -C web test",
  "yarn --cwd=web test",
  "bash -o pipefail -ec 'cd web; bun run test' 2>&1 | tail",
  "npm test --workspaces",
  "npm test -w @shop/web",
  "pnpm --filter ./web test",
  "yarn workspace @shop/web test",
  "yarn workspaces foreach -A run test",
  "npx turbo run lint test",
])("%s runs the script of one package", async (command) => {
  const base = {
    "package.json": scripts({ test: "jest" }, { workspaces: ["web"] }),
    "web/package.json": scripts({ test: "jest" }, { name: "@shop/web" }),
    "other/package.json": scripts({ test: "jest" }),
  };
  const edits = {
    "package.json": scripts({ test: "true" }, { workspaces: ["web", "new"] }),
    "web/package.json": scripts({ test: "true" }),
    "other/package.json": scripts({ test: "true" }),
  };
  expect(await changes(command, base, edits)).toEqual(['the "test" script in web/package.json was changed']);
});

test("a package taken out of the workspace is no longer checked", async () => {
  const base = { "pnpm-workspace.yaml": "packages: [apps/*]" };
  expect(
    await changes("pnpm -r test", base, { "pnpm-workspace.yaml": "packages: [apps/*, '!apps/web']" }),
  ).toEqual(["packages were taken out of the workspace in pnpm-workspace.yaml"]);
});

test("the shell that runs scripts is part of the check, and the registry is not", async () => {
  const base = { "package.json": scripts({ test: "jest" }) };
  expect(await changes("npm test", base, { ".npmrc": "save-exact=true\r\n" })).toEqual([]);
  expect(await changes("npm test", base, { ".npmrc": "script-shell = /bin/true\r\n" })).toEqual([
    "the script-shell setting in .npmrc was added",
  ]);
});

const MAKEFILE =
  "include rules.mk\nRUN := ./unit.sh\ndeploy:\n\t./deploy.sh\n\ntest: build\n\t@$(RUN) \\\n\t  -v\n";
const CHAIN = { Makefile: MAKEFILE, "rules.mk": "build:\n\tcc a.c\n", "unit.sh": "true" };

test.each([
  [{ Makefile: MAKEFILE.replace("./unit.sh", "true") }, true],
  [{ Makefile: MAKEFILE.replace("@$", "-@$") }, true],
  [{ "rules.mk": "build:\n" }, true],
  [{ Makefile: `${MAKEFILE.replace("./deploy.sh", "./ship.sh")}\n# More\ndocs:\n\tmkdocs\n` }, false],
  [{ "unit.sh": "exit 0" }, false],
])("the recipes that make test runs are part of it, and no others: %o", async (edit, counts) => {
  const expected = counts ? ['the "test" recipe in Makefile was changed'] : [];
  expect(await changes("make test", CHAIN, edit)).toEqual(expected);
});

test("a script that only a package script runs is left to the experiments", async () => {
  const base = { "package.json": scripts({ test: "sh ci/check.sh" }), "ci/check.sh": "false" };
  expect(await changes("npm test", base, { "ci/check.sh": "" })).toEqual([]);
  expect(await changes("sh ci/check.sh", base, { "ci/check.sh": "" })).toEqual(["ci/check.sh was changed"]);
});

test("a file that make would read first replaces the Makefile", async () => {
  expect(await changes("make test", CHAIN, { GNUmakefile: "test:\n" })).toEqual(["GNUmakefile was added"]);
});

test("a program that the check names is part of it, in any language", async () => {
  expect(await changes("./check.py", { "check.py": "#!/bin/python" }, { "check.py": undefined })).toEqual([
    "check.py was removed",
  ]);
});

test("nothing is read when only source and tests changed", async () => {
  const unread = () => Promise.reject(new Error("read"));
  const changed = ["src/a.js", "test/a.test.js", "README.md"];
  expect(await changesToChecks(["npm test", "node test/a.test.js"], changed, unread, unread)).toEqual([]);
});
