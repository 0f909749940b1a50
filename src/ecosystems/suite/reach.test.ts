import { expect, test } from "vitest";
import { projectFiles } from "../project-files.ts";
import { isHarnessPath, isTestPath, shadowsRunner } from "./paths.ts";
import { mayBeReached, reachOfChecks } from "./reach.ts";

const scripts = (all, more = {}) => JSON.stringify({ scripts: all, ...more });
const ASSERTS = "assert.equal(sum(), 3);";

/** Paths that start with `+` are harness, and no other is. */
test.each([
  [
    "npm test",
    {
      "package.json": scripts({
        pretest: "npm run lint:all",
        "lint:all": "sh lint.sh",
        test: "node scripts/check.js",
        start: "node app.js",
      }),
      "+lint.sh": "",
      "+scripts/check.js": 'require("./list"); require("../sum.js"); require("../src/check.js"); start();',
      "+scripts/list.js": "",
      "scripts/release.js": "",
      "src/check.js": "",
      "sum.js": "",
      "app.js": "",
    },
  ],
  [
    "make test",
    {
      "+Makefile": "include rules.mk\nRUN = sh all.sh\nserve:\n\tpython app.py\ntest: unit\n\tcc main.c\n",
      "+rules.mk": "unit:\n\t@$(RUN)\n",
      "+all.sh": "",
      "app.py": "",
      "main.c": "",
    },
  ],
  ["make", { "+Makefile": "all:\n\t@./verify\nserve:\n\t./app\n", "+verify": "", app: "" }],
  [
    "sh check.sh",
    {
      "+check.sh":
        '[ "$(node sum.js)" = 3 ] && sh greet.sh | grep hi\ngrep 42 rate\nfor f in checks/*.sh; do . "$f"; done\n"$ROOT/ci/more.sh"',
      "+checks/one.sh": "",
      "+ci/more.sh": "",
      "sum.js": "",
      "greet.sh": "",
      rate: "",
    },
  ],
  ["node test.js && node tests/run.js", { "test.js": ASSERTS, "+tests/run.js": "" }],
  ["node scripts/test.js", { "+scripts/test.js": ASSERTS }],
  [
    "node src/cli.js --help && node cli.js && node --check sum.js",
    { "package.json": scripts({}, { bin: "./cli.js" }), "src/cli.js": "", "cli.js": "", "sum.js": "" },
  ],
  [
    "node index.js && node sum.js 1 2 && python -m shop && ./x test",
    { "index.js": "", "sum.js": "", "shop.py": "", "+x": "" },
  ],
  ["node --require ./hook.js --test", { "+hook.js": "" }],
  [
    "vitest run",
    {
      "+vitest.config.ts": 'setupFiles: ["./src/setup.ts"], alias: "./src/index.ts"',
      "+src/setup.ts": "",
      "src/index.ts": "",
    },
  ],
  [
    "pytest",
    {
      "+conftest.py": 'import shop.tools.sum\npytest_plugins = ["plug"]',
      "+plug.py": "",
      "shop/tools/sum.py": "",
    },
  ],
  [
    "python -m tools.verify",
    { "+tools/verify.py": "from .rules import all\nimport shop", "+tools/rules.py": "", "shop.py": "" },
  ],
  [
    "cd web && npm test",
    { "web/package.json": scripts({ test: "node all.js" }), "+web/all.js": "", "all.js.map": "" },
  ],
])("what `%s` reaches", async (check, marked) => {
  const texts = new Map(Object.entries(marked).map(([path, text]) => [path.replace("+", ""), text]));
  const files = projectFiles([...texts.keys()], async (path) => texts.get(path));
  const harness = Object.keys(marked).flatMap((path) => (path.startsWith("+") ? path.slice(1) : []));

  const reach = await reachOfChecks(files, { checks: [check], folder: "", changed: [] });
  expect([...reach.files].sort()).toEqual(harness.sort());
  expect(harness.filter((path) => !mayBeReached(path))).toEqual([]);
});

test("names tell tests and harness from the product", () => {
  const roleOf = (path) => {
    if (isHarnessPath(path) || shadowsRunner(path, "api")) return "harness";
    return isTestPath(path) ? "test" : "product";
  };
  const paths = {
    test: "a.test.tsx src/a.spec.js test_a.py a_test.go src/tests.rs src/test/java/A.java __snapshots__/a.snap pkg/testdata/a.json spec/a_spec.rb",
    harness:
      "tests/conftest.py jest.config.js src/setupTests.ts src/__mocks__/fs.js .cargo/config.toml pytest.py api/unittest/__init__.py",
    product:
      "src/latest.js contest.py spec_parser.go openapi.spec.yaml specs/cart.md shop/fixtures/a.json shop/types.py src/setup.ts Request.java",
  };
  for (const [role, list] of Object.entries(paths))
    for (const path of list.split(" ")) expect(roleOf(path), path).toBe(role);
});
