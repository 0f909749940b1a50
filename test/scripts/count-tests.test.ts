import { expect, test } from "vitest";
import { countTests } from "../../scripts/count-tests.mjs";

test("npm test counts failed tests, files that did not load, and a crash with no report", () => {
  const testResults = [
    { status: "failed", assertionResults: [{ status: "passed" }, { status: "failed" }] },
    { status: "failed", assertionResults: [] },
  ];
  expect(countTests({ numPassedTests: 1, numFailedTests: 1, testResults }, false)).toEqual({
    passed: 1,
    failed: 2,
  });
  expect(countTests({}, false)).toEqual({ passed: 0, failed: 1 });
  expect(countTests({ numPassedTests: 4 }, true)).toEqual({ passed: 4, failed: 0 });
});
