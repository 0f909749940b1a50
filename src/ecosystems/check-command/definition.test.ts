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

const CHAIN = {
  "package.json": scripts({ test: "sh ci/check.sh test/data" }),
  "ci/check.sh": '# ./deploy.sh\n. "$(dirname "$0")/lib.sh"\nif ! make -j 2 test; then npm test; fi\n',
  "ci/lib.sh": '"$ROOT/ci/lint"\n',
  "ci/lint": "#!/bin/sh\n./ci/check.sh\n",
  Makefile:
    "include rules.mk\nRUN := ./unit.sh\n.PHONY: test\ndeploy:\n\t./deploy.sh\n\ntest: build\n\t@$(RUN) \\\n\t  -v\n",
  "rules.mk": "build:\n\t$(MAKE) -C lib\n",
  "lib/Makefile": "all: ; just gen\n",
  justfile: "gen target='x':\n  ./gen.sh\n\nship:\n  ./deploy.sh\n",
  "gen.sh": "true",
  "unit.sh": "true",
  "deploy.sh": "true",
  "test/data": "1",
};

test.each(Object.keys(CHAIN).slice(1))(
  "scripts are followed through any depth and circle: %s",
  async (path) => {
    const expected = ["deploy.sh", "test/data"].includes(path) ? [] : [`${path} was changed`];
    expect(await changes("npm test", CHAIN, { [path]: "exit 0" })).toEqual(expected);
  },
);

test("a script finds its way from its own folder", async () => {
  const base = {
    "a/ci/run": 'DIR="$(cd "$(dirname "$0")" && pwd)"\ncd "$DIR/.."\n./unit.sh\n',
    "a/unit.sh": "",
  };
  expect(await changes("a/ci/run", base, { "a/unit.sh": "true" })).toEqual(["a/unit.sh was changed"]);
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
