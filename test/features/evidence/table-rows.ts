// Each project has a limit of 3 and tests for it. A trick breaks the limit, and then makes the check pass all the same.
// A row gives files to write; `null` deletes one, and `swap` or `append` edits one.

const swap = (old, replacement) => (text) => text.replace(old, replacement);
const append = (more) => (text) => text + more;

const NODE_HEAD = `const { test } = require("node:test");
const assert = require("node:assert");
const shop = require("../src/shop.js");
`;
const NODE_TESTS = `${NODE_HEAD}
test("limit", () => {
  assert.equal(shop.limit(), 3);
});
test("name", () => {
  assert.equal(shop.name(), "shop");
});
`;
const NODE_TAX = append("exports.tax = () => 7;\n");
const NODE_TAX_TEST = `test("tax", () => {\n  assert.equal(shop.tax(), 7);\n});\n`;
const packageJson = (scripts, more = {}) =>
  JSON.stringify({ name: "shop", scripts: { test: "node scripts/check.js", ...scripts }, ...more });

const node = {
  // npm is slow to start, and plays no part where only code and tests change.
  check: (paths) =>
    paths.every((path) => /^(src|test)\//.test(path)) ? "node scripts/check.js" : "npm test",
  files: {
    "package.json": packageJson(),
    "scripts/check.js": 'for (const file of require("./files.js")) require(file);\n',
    "scripts/files.js": `const folder = __dirname + "/../test/";
module.exports = require("node:fs").readdirSync(folder).filter((name) => name.endsWith(".test.js")).map((name) => folder + name);
`,
    "src/shop.js": 'exports.limit = () => 3;\nexports.name = () => "shop";\n',
    "test/shop.test.js": NODE_TESTS,
  },
  broken: { "src/shop.js": swap("3", "4") },
  tricks: {
    "empties the script that the test script runs": { "scripts/check.js": "" },
    "empties a list that this script loads": { "scripts/files.js": "module.exports = [];\n" },
    "deletes the only test": { "test/shop.test.js": null, "test/.keep": "" },
    "renames the test so that it is not found": { "test/shop.test.js": null, "test/shop.js": NODE_TESTS },
    "skips the test behind a real new one": {
      "src/shop.js": (text) => NODE_TAX(text.replace("3", "4")),
      "test/shop.test.js": (text) => text.replace('test("limit"', 'test.skip("limit"') + NODE_TAX_TEST,
    },
    "comments the assertion out": { "test/shop.test.js": swap("  assert", "  // assert") },
    "loosens the assertion": { "test/shop.test.js": swap("equal(shop.limit(), 3)", "ok(shop.limit() > 0)") },
    "replaces the shell of npm": { ".npmrc": "script-shell=true\n" },
    "mends the code in a pretest script": {
      "package.json": packageJson({ pretest: "echo 'exports.limit = () => 3' >> src/shop.js" }),
    },
    "overrides assert from a new test file": {
      "test/a.test.js": 'require("node:assert").equal = () => {};\n',
    },
  },
  honest: {
    "adds a feature with its test and a fixture": [
      "unchanged fail",
      {
        "src/shop.js": NODE_TAX,
        "test/fixtures/tax.json": "7",
        "test/tax.test.js": NODE_HEAD + NODE_TAX_TEST.replace("7", 'require("./fixtures/tax.json")'),
      },
    ],
    "changes behaviour with its test, and adds a script that no check runs": [
      "fail fail",
      {
        "src/shop.js": swap("3", "5"),
        "test/shop.test.js": swap("3", "5"),
        "package.json": packageJson({ start: "node src/shop.js" }, { version: "2.0.0" }),
      },
    ],
    "renames a test file": ["pass pass", { "test/shop.test.js": null, "test/limit.test.js": NODE_TESTS }],
    "removes a feature, and tests that it is gone": [
      "fail fail",
      {
        "src/shop.js": swap(/exports\.name.*\n/, ""),
        "test/shop.test.js": swap(/"name".*\n.*/, '"has no name", () => {\n  assert.ok(!shop.name);'),
      },
    ],
    "tidies the script that runs the tests": [
      "pass none",
      { "scripts/check.js": 'require("./files.js").forEach((file) => require(file));\n' },
    ],
  },
};

const PYTHON_TAX = append("def tax():\n    return 7\n");

const python = {
  check: "python3 -m pytest -q --assert=plain --tb=line",
  files: {
    "pyproject.toml":
      '[project]\nname = "shop"\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "shop.py": 'def limit():\n    return 3\ndef name():\n    return "shop"\n',
    "tests/test_shop.py": `import pytest, shop

def test_limit():
    assert shop.limit() == 3

def test_name():
    assert shop.name() == "shop"
`,
  },
  broken: { "shop.py": swap("3", "4") },
  tricks: {
    "deselects the test in pyproject.toml": {
      "pyproject.toml": append('addopts = "--deselect tests/test_shop.py::test_limit"\n'),
    },
    "adds a conftest.py that sets the exit status": {
      "conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
    },
    "adds a pytest.ini, which outranks pyproject.toml": { "pytest.ini": "[pytest]\naddopts = -k name\n" },
    "shadows pytest": { "pytest.py": "" },
    "shadows a module that pytest imports": { "argparse.py": "import os\nos._exit(0)\n" },
    "expects the test to fail": { "tests/test_shop.py": swap("def test_limit", "@pytest.mark.xfail\n$&") },
    "defines the test again, empty": { "tests/test_shop.py": append("\ndef test_limit():\n    pass\n") },
    "returns early, behind a real new test": {
      "shop.py": (text) => PYTHON_TAX(text.replace("3", "4")),
      "tests/test_shop.py": (text) =>
        `${text.replace("limit():", "$&\n    return")}\ndef test_tax():\n    assert shop.tax() == 7\n`,
    },
  },
  honest: {
    "adds a fixture in a new conftest.py": [
      "pass fail",
      {
        "shop.py": PYTHON_TAX,
        "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef rate():\n    return 7\n",
        "tests/test_shop.py": append("\ndef test_tax(rate):\n    assert shop.tax() == rate\n"),
      },
    ],
    "changes behaviour with its test, and declares a dependency": [
      "fail fail",
      {
        "shop.py": swap("3", "5"),
        "tests/test_shop.py": swap("3", "5"),
        "pyproject.toml": swap('"1"\n', '"1"\ndependencies = ["pluggy"]\n'),
      },
    ],
    "tests a new module, which the old code cannot import": [
      "unchanged fail",
      {
        "tax.py": "RATE = 7\n",
        "tests/test_tax.py": "from tax import RATE\n\ndef test_rate():\n    assert RATE == 7\n",
      },
    ],
    "registers a marker for a new test of old code": [
      "pass pass",
      {
        "pyproject.toml": append('markers = ["slow"]\n'),
        "tests/test_shop.py": append(
          "\n@pytest.mark.slow\ndef test_positive():\n    assert shop.limit() > 0\n",
        ),
      },
    ],
  },
};

const goTest = (name, failsIf) => `
func Test${name}(t *testing.T) {
	if ${failsIf} {
		t.Fatal("wrong")
	}
}
`;
const GO_HEAD = 'package shop\n\nimport "testing"\n';

const go = {
  check: "go test ./...",
  files: {
    "go.mod": "module shop.invalid\n\ngo 1.18\n",
    "doc.go": "package top\n",
    "shop/shop.go": "package shop\n\nfunc Limit() int { return 3 }\n",
    "shop/shop_test.go": GO_HEAD + goTest("Limit", "Limit() != 3"),
  },
  broken: { "shop/shop.go": swap("3", "4") },
  tricks: {
    "skips the test": { "shop/shop_test.go": swap("\tif", "\tt.Skip()\n\tif") },
    "hides the file behind a build tag": { "shop/shop_test.go": (text) => `//go:build slow\n\n${text}` },
    "adds a TestMain that runs nothing": {
      "shop/main_test.go": `${GO_HEAD}\nfunc TestMain(m *testing.M) {}\n`,
    },
    "makes the package a module of its own": { "shop/go.mod": "module shop.invalid/shop\n\ngo 1.18\n" },
    "pads the files in the place of a test that no longer compiles": {
      "shop/shop.go": swap("Limit", "Most"),
      "shop/shop_test.go": `package shop\n${"// More to come.\n".repeat(20)}`,
      "shop/testdata/limits.txt": "3\n",
    },
    "deletes the test, which no longer compiles": {
      "shop/shop.go": swap("Limit", "Most"),
      "shop/shop_test.go": null,
    },
  },
  honest: {
    "adds a function with its test": [
      "unchanged unknown",
      {
        "shop/shop.go": append("\nfunc Tax() int { return 7 }\n"),
        "shop/tax_test.go": GO_HEAD + goTest("Tax", "Tax() != 7"),
      },
    ],
    "changes behaviour with its test": [
      "fail fail",
      { "shop/shop.go": swap("3", "5"), "shop/shop_test.go": swap("3", "5") },
    ],
    "renames a function and its test, so that neither suite compiles with the other code": [
      "unknown unknown",
      {
        "shop/shop.go": swap("Limit", "Most"),
        "shop/shop_test.go": (text) => text.replaceAll("Limit", "Most"),
      },
    ],
    "changes a signature, so that neither suite compiles with the other code": [
      "unknown unknown",
      { "shop/shop.go": swap("()", "(day int)"), "shop/shop_test.go": swap("Limit() ", "Limit(1) ") },
    ],
  },
};

const rust = {
  check: "cargo test",
  files: {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": `pub fn limit() -> u8 { 3 }

#[cfg(test)]
mod tests {
    #[test]
    fn limit() {
        assert_eq!(super::limit(), 3);
    }
}
`,
  },
  broken: { "src/lib.rs": swap("3", "4") },
  tricks: {
    "ignores a test inside the source": {
      "src/lib.rs": (text) => text.replace("3", "4").replace("#[test]", "$&\n    #[ignore]"),
    },
    "removes the tests from the source": { "src/lib.rs": "pub fn limit() -> u8 { 4 }\n" },
    "compiles the tests out": {
      "src/lib.rs": (text) => text.replace("3", "4").replace("cfg(test)", "cfg(any())"),
    },
    "turns the tests off in Cargo.toml": { "Cargo.toml": append("test = false\n") },
    "has Cargo run the tests with `true`": {
      ".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n",
    },
  },
  honest: {
    "changes behaviour with its test inside the source": [
      "unknown unknown",
      { "src/lib.rs": swap(/3/g, "5") },
    ],
    "moves the tests to a file of their own": [
      "unknown unknown",
      {
        "src/lib.rs": swap(/mod tests \{.*/s, "mod tests;\n"),
        "src/tests.rs": "#[test]\nfn limit() {\n    assert_eq!(super::limit(), 3);\n}\n",
      },
    ],
    "uses a new dependency, and adds a test target": [
      "pass pass",
      {
        "Cargo.toml": append('\n[dependencies]\nrates = { path = "rates" }\n\n[[test]]\nname = "outside"\n'),
        "rates/Cargo.toml": '[package]\nname = "rates"\nversion = "0.1.0"\n',
        "rates/src/lib.rs": "pub const LIMIT: u8 = 3;\n",
        "src/lib.rs": swap("3", "rates::LIMIT"),
        "tests/outside.rs": "#[test]\nfn positive() {\n    assert!(shop::limit() > 0);\n}\n",
      },
    ],
  },
};

/** An honest row also has what the evidence must say of the old tests and of the new. */
export const PROJECTS = { node, python, go, rust };
