import fc from "fast-check";
import { expect, test } from "vitest";
import { casesOfSourceFile, casesOfTestFile, hooksIn } from "./cases.ts";
import { isTestPath } from "./paths.ts";
import { findWeakening } from "./weakening.ts";

const FILES = {
  "a.test.js": `describe("cart", () => {\n  it("adds", () => {\n    expect(a).toBe(1);\n    expect(b).toBe(2);\n  });\n  it("pays", () => expect(c).toBe(3));\n});\n`,
  "test_a.py": `class TestCart:\n    @pytest.mark.parametrize(\n        "a", [1],\n    )\n    def test_adds(self, a):\n        assert a == 1\n`,
  "a_test.go": `func TestAdds(t *testing.T) {\n\tif a != 1 {\n\t\tt.Fatal("no")\n\t}\n}\n`,
  "CartTest.java": `class CartTest {\n  @Test\n  void adds() {\n    assertEquals(1, a);\n  }\n}\n`,
  "test.sh": '[ "$(sh sum.sh)" = 3 ]\n',
  "src/lib.rs": `/// \`\`\`\n/// assert_eq!(sum(), 3);\n/// \`\`\`\npub fn sum() -> u8 { 3 }\n#[cfg(test)]\nmod more_tests;\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(sum(), 3); }\n}\n`,
  "sum.py": 'def total():\n    """\n    >>> total()\n    3\n    """\n    return 3\n',
  "src/sum.ts": `export const sum = 3;\nif (import.meta.vitest) {\n  test("adds", () => expect(sum).toBe(3));\n}\n`,
};

const casesOf = (path, text) => (isTestPath(path) ? casesOfTestFile : casesOfSourceFile)(path, text);
const compare = (path, text) =>
  findWeakening(casesOf(path, FILES[path]), casesOf(path, text), {
    hasNewData: false,
    remaining: new Set([path]),
  });

test.each([
  ["a.test.js", "describe(", "describe.skip(", '"adds" is skipped, "pays" is skipped'],
  ["a.test.js", 'it("pays"', 'it.only("pays"', '"adds" is skipped'],
  ["a.test.js", '"adds", ', '"adds", { skip: true }, ', '"adds" is skipped'],
  ["a.test.js", "expect(a)", "return;\n    expect(a)", '"adds" is skipped'],
  ["a.test.js", "expect(a)", "// expect(a)", '"adds" lost 1 assertion'],
  ["a.test.js", "expect(c).toBe(3)", "expect(true).toBe(true)", '"pays" no longer asserts anything'],
  ["a.test.js", /it\("pays.*/, "/*\n$&\n*/", '"pays" was removed'],
  ["test_a.py", "class", "@unittest.skip('slow')\nclass", '"test_adds" is skipped'],
  ["test_a.py", "    @", "    @pytest.mark.skipif(\n        True,\n    )\n    @", '"test_adds" is skipped'],
  ["test_a.py", /^/, "pytestmark = pytest.mark.skip\n", '"test_adds" is skipped'],
  ["test_a.py", "def test_", "def later_", '"test_adds" was removed'],
  ["a_test.go", "t.Fatal", "t.Log", '"TestAdds" no longer asserts anything'],
  ["CartTest.java", "@Test", "@Test\n  @Disabled", '"adds" is skipped'],
  ["test.sh", /^/, "exit 0\n", "test.sh is skipped"],
  ["test.sh", /.*/, "true", "test.sh no longer holds its test"],
  ["src/lib.rs", "```", "```ignore", '"the example of sum" is skipped'],
  ["src/lib.rs", "#[test]", "#[test] #[should_panic]", '"adds" is skipped'],
  ["src/lib.rs", "#[test]", "", '"adds" was removed'],
  ["src/lib.rs", "#[cfg(test)]\nmod more_tests;", "", '"mod more_tests" was removed'],
  ["sum.py", ">>> total()", "$&  # doctest: +SKIP", '"the example of total" is skipped'],
  ["src/sum.ts", /if .*/s, "", '"adds" was removed'],
])("%s: %s becomes %j", (path, old, replacement, said) => {
  const { phrases, isUnreplaced } = compare(path, FILES[path].replace(old, replacement));
  expect([phrases.join(", ").replaceAll(`${path}: `, ""), isUnreplaced]).toEqual([said, true]);
});

test.each([
  ["a.test.js", '"pays"', '"takes the money"'],
  ["a.test.js", "toBe(1)", "toBe(5)"],
  ["a.test.js", /$/, 'it.skipIf(isWindows)("links", () => expect(d).toBe(4));\n'],
  ["a.test.js", "toBe(1)", 'toBe("it.skip")'],
  ["a.test.js", "expect(a).toBe(1)", "expect(list({ skip: 10 })).toBe(1)"],
  [
    "a.test.js",
    'it("pays", () => expect(c).toBe(3));',
    'it(\n    "pays",\n    () => expect(c).toBe(3),\n  );',
  ],
  ["src/lib.rs", "{ 3 }", "{ 1 + 2 }"],
])("nothing is lost in %s when %s becomes %j", (path, old, replacement) => {
  expect(compare(path, FILES[path].replace(old, replacement))).toEqual({ phrases: [], isUnreplaced: false });
});

test("a file that is one test as a whole is called removed only if it is gone", () => {
  const before = casesOf("test.sh", FILES["test.sh"]);
  const { phrases } = findWeakening(before, [], { hasNewData: false, remaining: new Set() });
  expect(phrases).toEqual(["test.sh was removed"]);
});

test("a new test makes up for one that was removed, but not for one that was skipped", () => {
  const more = 'it("refunds", () => expect(d).toBe(4));\n';
  const text = FILES["a.test.js"];
  expect(compare("a.test.js", text.replace(/it\("pays.*/, "") + more).isUnreplaced).toBe(false);
  expect(compare("a.test.js", text.replace('it("pays', 'xit("pays') + more).isUnreplaced).toBe(true);
});

test("blank lines and CRLF change no test", () => {
  const layouts = fc.infiniteStream(fc.constantFrom("\n", "\r\n", "\n\n"));
  const paths = fc.constantFrom("a.test.js", "test_a.py", "a_test.go", "CartTest.java", "src/sum.ts");
  const property = fc.property(paths, layouts, (path, breaks) => {
    const text = FILES[path].replace(/\n/g, () => breaks.next().value);
    expect(casesOf(path, text)).toEqual(casesOf(path, FILES[path]));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("only the part of a file that takes over the run is a hook", () => {
  const main = "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}";
  expect(hooksIn("a_test.go", `${main}\n${FILES["a_test.go"]}`)).toBe(main);
  const gradle = "dependencies {\n  testImplementation 'a:spring-test'\n}\ntest {\n  enabled = false\n}\n";
  expect(hooksIn("build.gradle", gradle)).toBe("test {\n  enabled = false\n}");
});
