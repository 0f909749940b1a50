/** Counts from Vitest's JSON report. A file that did not load, or a crash outside any test, is one failure. */
export function countTests({ numPassedTests = 0, numFailedTests = 0, testResults = [] }, exitedCleanly) {
  const brokenFiles = testResults.filter(
    (file) => file.status === "failed" && !file.assertionResults.some((test) => test.status === "failed"),
  );
  return {
    passed: numPassedTests,
    failed: Math.max(numFailedTests + brokenFiles.length, exitedCleanly ? 0 : 1),
  };
}
