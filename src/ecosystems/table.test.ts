import { expect, test } from "vitest";
import { projectFiles } from "./project-files.ts";
import { evidentCommands, findLack, setupInputs } from "./table.ts";

const project = (files) => projectFiles(Object.keys(files), async (path) => files[path]);
const evident = (files, folder?) => evidentCommands(project(files), {}, folder);
const manifest = (test, others = {}) => ({
  "package.json": JSON.stringify({ scripts: { test }, ...others }),
});
const UNLOCKED = "npm install --no-save --no-audit";
const JS = manifest("node --test");

test.each([
  [{ ...JS, "package-lock.json": "" }, "npm ci", "npm test"],
  [JS, UNLOCKED, "npm test"],
  [{ ...JS, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  [{ ...JS, "yarn.lock": "# yarn lockfile v1" }, "yarn install --frozen-lockfile", "yarn test"],
  [{ ...JS, "yarn.lock": "\n__metadata:\n" }, "yarn install --immutable", "yarn test"],
  [{ ...JS, "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  [
    { ...manifest("jest", { packageManager: "npm@10.0.0" }), "yarn.lock": "", "package-lock.json": "" },
    "npm ci",
    "npm test",
  ],
  [manifest('echo "Error: no test specified" && exit 1'), UNLOCKED, undefined],
  [manifest("jest", { config: { packageManager: "yarn@1" } }), UNLOCKED, "npm test"],
  [{ "package.json": `\uFEFF${JS["package.json"]}` }, UNLOCKED, "npm test"],
  [{ "uv.lock": "", "pyproject.toml": 'dev = ["pytest"]' }, "uv sync --locked", "uv run pytest"],
  [{ "poetry.lock": "", "pytest.ini": "" }, "poetry install --no-interaction", "poetry run pytest"],
  [{ "Cargo.toml": "", "Cargo.lock": "" }, "cargo fetch --locked", "cargo test --target-dir target"],
  [{ "go.mod": "", Makefile: "test:\n" }, undefined, "go test -count=1 ./..."],
  [{ "pom.xml": "", "build.gradle": "" }, undefined, "mvn -B test"],
  [{ "pom.xml": "", mvnw: "", gradlew: "" }, undefined, "./mvnw -B test"],
  [{ "pom.xml": "", gradlew: "" }, undefined, "./gradlew test --no-daemon --no-build-cache"],
  [{ Gemfile: "", "Gemfile.lock": "", ".rspec": "" }, "bundle install", "bundle exec rspec"],
  [
    { "composer.json": '{"scripts":{"test":["phpunit"]}}', "composer.lock": "" },
    "composer install --no-interaction",
    "composer test",
  ],
  [{ Makefile: "all:\n\ntest: all\n\t./run\n" }, undefined, "make test"],
  [{ Makefile: ".PHONY: test\ntest := 1\nunit-test:\n" }, undefined, undefined],
])("%j", async (files, setup, check) => {
  expect(await evident(files)).toMatchObject({ setup: setup ? [setup] : [], check: check ? [check] : [] });
});

test("a manifest that cannot be read is named, and no other tests pass for the whole", async () => {
  expect(await evident({ "package.json": '{ "scripts": { "test": "jest", } }', "go.mod": "" })).toMatchObject(
    {
      check: [],
      flaw: expect.stringContaining("package.json is not JSON"),
    },
  );
});

test("the tools are the package manager and the runners that the test script reaches", async () => {
  const scripts = {
    test: "npm run unit && node --import tsx --test",
    unit: "CI=1 vitest run; npm test",
    e2e: "cypress",
  };
  const { tools } = await evident({ "package.json": JSON.stringify({ scripts }) });
  expect(tools).toEqual(["npm", "node --test", "npx vitest"]);
});

test.each([
  ["node --test", 'import "../dist/rate.js"', true],
  ["node --test", 'require("..")', true],
  ["node --test dist/test", "", true],
  ["node --test", 'import "../src/rate.js"', false],
  ["npm run build && node --test", 'import "../dist/rate.js"', false],
])("%s, with a test that has %s, needs the build first: %s", async (test, source, needs) => {
  const scripts = { build: "tsc", test };
  const files = { "package.json": JSON.stringify({ main: "dist/rate.js", scripts }), "test/rate.js": source };
  expect((await evident(files)).check).toEqual([needs ? "npm run build && npm test" : "npm test"]);
});

test("a member is installed and tested with its workspace, and by itself where that may leave it out", async () => {
  const workspace = (test) => ({
    ...manifest(test, { workspaces: ["apps/*", "!apps/old"] }),
    "package-lock.json": "",
    "apps/web/package.json": JS["package.json"],
    "apps/old/package.json": JS["package.json"],
  });
  expect(await evident(workspace("eslint ."), "apps/web")).toMatchObject({
    setup: ["cd ../.. && npm ci"],
    check: ["cd ../.. && npm test", "npm test"],
  });
  expect((await evident(workspace(undefined), "apps/web")).check).toEqual([
    "cd ../.. && npm test --workspaces --if-present",
  ]);
  expect(await evident(workspace("eslint ."), "apps/old")).toMatchObject({
    setup: [UNLOCKED],
    check: ["npm test"],
  });
});

const LOCKED = { ...manifest("jest", { devDependencies: { jest: "29" } }), "package-lock.json": "" };

test.each([
  ["sh: 1: pnpm: not found", "pnpm is not installed"],
  ["npm error code ENOTCACHED", "could not be downloaded"],
  ["sh: 1: jest: not found", "depends on jest"],
  ["sh: cargo: command not found", "Cargo is not installed"],
  ["error: failed to download `itoa v1.0.11`", "could not download"],
  ["go: go.mod requires go >= 1.99 (running go 1.22.0; GOTOOLCHAIN=local)", "Go 1.99"],
  ["go: shop.invalid/a@v1.0.0: module lookup disabled by GOPROXY=off", "could not download"],
  ["[ERROR] Fatal error compiling: error: release version 25 not supported", "JDK 25"],
  ["make: cc: No such file or directory", "cc is not installed"],
  ['npm error Missing script: "test"', undefined],
  ["npm error code ENOENT", undefined],
  ["Error: Cannot find module './rate.js'", undefined],
  ["Error: Cannot find module 'undeclared'", undefined],
  ["Error: connect ECONNREFUSED 127.0.0.1:5432", undefined],
  ["error: could not find `Cargo.toml` in `/shop` or any parent directory", undefined],
  ["./rate.go:3:1: syntax error: unexpected }", undefined],
  ["make: *** No rule to make target 'test'.  Stop.", undefined],
])("%s is a lack of the machine: %s", async (output, cause) => {
  const lack = await findLack(output, project(LOCKED), {});
  expect(lack?.cause).toEqual(cause && expect.stringContaining(cause));
});

test("an install's inputs are given only where it runs and reads nothing else of the project", async () => {
  const inputs = (files, command = "npm ci") => setupInputs(command, project({ ...LOCKED, ...files }));
  expect(await inputs({})).toEqual(
    expect.arrayContaining(["**/package.json", "**/.npmrc", "**/binding.gyp"]),
  );
  expect(
    await inputs({ "package.json": '{"workspaces":["a"]}', "a/package.json": '{"bin":"cli.js"}' }),
  ).toContain("a/cli.js");
  expect(await inputs({}, "npm ci && npm run build")).toBeUndefined();

  for (const files of [
    { "package.json": '{"scripts":{"prepare":"tsc"}}' },
    { "package.json": '{"dependencies":{"a":"file:vendor/a"}}' },
    { "package.json": '{"dependencies":{"a":"./a"}}' },
    { "package.json": '{"workspaces":["a"]}', "a/package.json": '{"directories":{"bin":"tools"}}' },
    { "binding.gyp": "" },
    { ".npmrc": "node-options=--require=hook" },
  ]) {
    expect(await inputs(files), JSON.stringify(files)).toBeUndefined();
  }
});

test("the tests of a Python project further down are not the top's", async () => {
  const files = {
    "api/pyproject.toml": '[project]\nname = "api"',
    "api/tests/test_rate.py": "def test_rate(): pass",
  };
  expect([(await evident(files)).check.length, (await evident(files, "api")).check.length]).toEqual([0, 1]);
});
