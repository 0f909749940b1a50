import { expect, test } from "vitest";
import { readTestOutput } from "./output.ts";

test.each([
  ["node:test", "    not ok 1 - adds up\nnot ok 2 - later # TODO\n# pass 0\n# fail 1", ["adds up"]],
  ["node:test", "  ✖ adds up (5.464931ms)\nℹ pass 0\n✖ failing tests:\n✖ adds up (5.464931ms)", ["adds up"]],
  [
    "Vitest",
    " FAIL  b.test.js [ b.test.js ]\n FAIL  a.test.js > cart > adds up\n      Tests  1 failed | 1 passed (2)",
    ["b.test.js", "a.test.js > cart > adds up"],
  ],
  [
    "Jest",
    "FAIL ./a.test.js\n  ● cart › adds up\n\nFAIL ./b.test.js\n  ● Test suite failed to run\n",
    ["cart › adds up", "./b.test.js"],
  ],
  [
    "Mocha",
    "    1) adds up\n\n  1 passing (12ms)\n  1 failing\n\n  1) cart\n       adds up:\n     Error: no",
    ["cart adds up"],
  ],
  [
    "pytest",
    "FAILED test_a.py::T::test_a - AssertionError: 1 != 2\nERROR test_b.py",
    ["test_a.py::T::test_a", "test_b.py"],
  ],
  [
    "unittest",
    "FAIL: test_a (test_a.T.test_a)\nRan 3 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1)",
    ["test_a (test_a.T.test_a)"],
  ],
  ["Go", "--- FAIL: TestLimit (0.00s)\nFAIL\tshop.invalid/tax [build failed]", ["TestLimit"]],
  ["Cargo", "test tests::limit ... FAILED\ntest result: FAILED. 0 passed; 1 failed", ["tests::limit"]],
  [
    "Maven",
    "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.05 s <<< FAILURE! -- in CartTest\n[ERROR] CartTest.addsUp -- Time elapsed: 0.01 s <<< FAILURE!",
    ["CartTest.addsUp"],
  ],
  ["an unknown runner", "something went wrong", []],
])("the failures of %s are named, in colour and with CRLF too", (_, output, failures) => {
  const coloured = output.replace(/.+/g, "\x1b[31m$&\x1b[39m\r");
  for (const text of [output, coloured])
    expect(readTestOutput(text, 1)).toEqual({ built: true, ranNone: false, failures });
});

test.each([
  "FAIL\tshop.invalid/shop [build failed]\n?   \tshop.invalid\t[no test files]",
  'error: could not compile `shop` (test "outside") due to 1 previous error',
  "[ERROR] COMPILATION ERROR : ",
  "test/a.test.ts(1,10): error TS2305: Module has no exported member 'tax'.",
])("a compiler that stops the run says nothing of the tests: %s", (output) => {
  expect(readTestOutput(output, 1)).toEqual({ built: false, ranNone: false, failures: [] });
  expect(readTestOutput(output, 0).built).toBe(true);
});

test.each([
  ["# tests 0\n# pass 0\n# fail 0", "# pass 2"],
  ["      Tests  2 skipped (2)", "      Tests  1 passed | 1 skipped (2)"],
  ["No tests found, exiting with code 0", "Tests:       1 skipped, 1 passed, 2 total"],
  ["  0 passing (1ms)", "  1 passing (12ms)"],
  ["1 skipped, 1 deselected in 0.07s", "===== 1 passed, 1 skipped in 0.04s ====="],
  ["Ran 1 test in 0.002s\n\nOK (skipped=1)", "Ran 2 tests in 0.002s\n\nOK (skipped=1)"],
  ["ok  \tshop.invalid\t0.002s [no tests to run]", "ok  \tshop.invalid/shop\t(cached)"],
  ["test result: ok. 0 passed; 0 failed; 1 ignored", "test result: ok. 1 passed; 0 failed"],
  ["[INFO] Tests are skipped.", "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 1"],
])("no test ran, unless another part of the check ran one: %s", (none, some) => {
  expect(readTestOutput(none, 0).ranNone).toBe(true);
  expect(readTestOutput(`${none}\n${some}`, 0).ranNone).toBe(false);
});
