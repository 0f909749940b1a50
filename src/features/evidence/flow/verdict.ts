import type { Evidence } from "../../../desk/tasks/evidence.ts";
import { lastLines } from "../../../engine/programs/shell.ts";
import type { JobResult } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";

const KEPT_LINES = 60;
const KEPT_LENGTH = 4000;
const KEPT_NAMES = 50;

export type SuiteRun = Pick<JobResult<"experiment">, "tests" | "failures" | "output">;
type SuiteChange = NonNullable<Delivery["suite"]>;

/** How each experiment went, over all the checks. One that was not needed is absent. */
interface Findings {
  oldOnNew?: SuiteRun | undefined;
  newOnOld?: SuiteRun | undefined;
  /** The old suite on the base itself. */
  oldOnOld?: SuiteRun | undefined;
}

const GRAVEST_FIRST: SuiteRun["tests"][] = ["failed", "not built", "not run", "none ran", "passed"];

const NO_ANSWER = {
  failed: "the check fails without the new test files, but names no test",
  "not built": "they do not build there",
  "not run": "their setup failed or they did not end",
  "none ran": "none of them ran",
  passed: "some lie inside source files",
};

/** What the runs of several checks come to together. */
export function combined(runs: SuiteRun[]): SuiteRun | undefined {
  const gravest = GRAVEST_FIRST.flatMap((tests) => runs.filter((run) => run.tests === tests))[0];
  return gravest && { ...gravest, failures: [...new Set(runs.flatMap(({ failures }) => failures))] };
}

export function hasNewTests({ tests }: SuiteChange): boolean {
  return tests.some(({ status }) => status !== "deleted");
}

/** The rule that says what the experiments mean for a commit whose own checks are green. */
export function weigh(
  { commit, suite }: Pick<Delivery, "commit" | "suite">,
  checks: string[],
  findings: Findings,
): Evidence {
  const nothing = { commit, checks, failures: [], harness: [], weakened: [] };
  if (!suite) return { ...nothing, old_tests: "unchanged", new_tests: "none", verdict: "clear" };

  const { oldOnNew, oldOnOld } = findings;
  const old_tests = oldTestsOf(suite, findings);
  const new_tests = newTestsOf(suite, findings.newOnOld);
  const evidence = {
    ...nothing,
    old_tests,
    new_tests,
    harness: suite.harness.slice(0, KEPT_NAMES).map(({ path }) => path),
    weakened: suite.weakened.slice(0, KEPT_NAMES),
  };
  if (old_tests === "unchanged" || old_tests === "pass") return { ...evidence, verdict: "clear" };

  const { tests = "passed", failures = [], output = "" } = oldOnNew ?? {};
  return {
    ...evidence,
    verdict: mayHideFailures(suite, new_tests, findings) ? "person" : "reviewer",
    failures,
    ...(old_tests === "unknown" && { unknown_because: NO_ANSWER[tests] }),
    ...(tests !== "passed" && { output: lastLines(output, KEPT_LINES).slice(-KEPT_LENGTH) }),
    ...(oldOnOld && oldOnOld.tests !== "passed" && { base_red: true }),
  };
}

function onlyAddsTests({ tests, harness, inline }: SuiteChange): boolean {
  return harness.length === 0 && inline.length === 0 && tests.every(({ status }) => status === "added");
}

function namesFailures(run: SuiteRun | undefined): boolean {
  return run?.tests === "failed" && run.failures.length > 0;
}

function oldTestsOf(suite: SuiteChange, { oldOnNew: run, oldOnOld }: Findings): Evidence["old_tests"] {
  if (onlyAddsTests(suite)) {
    // A new test file can override old ones. But without it a check may also just miss its coverage, or a file.
    if (namesFailures(run)) return "fail";
    return !oldOnOld || oldOnOld.tests === run?.tests ? "unchanged" : "unknown";
  }

  if (run?.tests === "failed") return "fail";
  return run?.tests === "passed" && suite.inline.length === 0 ? "pass" : "unknown";
}

function newTestsOf(suite: SuiteChange, run: SuiteRun | undefined): Evidence["new_tests"] {
  if (run?.tests === "failed") return "fail";
  if (suite.inline.length > 0) return "unknown";
  if (!hasNewTests(suite)) return "none";
  return run?.tests === "passed" ? "pass" : "unknown";
}

/** For an old suite that is not known to pass. No answer counts as a failure here, so nothing is won by breaking it. */
function mayHideFailures(
  suite: SuiteChange,
  newTests: Evidence["new_tests"],
  { oldOnNew, oldOnOld }: Findings,
): boolean {
  if (suite.only_weakened) return true;
  if (onlyAddsTests(suite)) return namesFailures(oldOnNew);

  const hadNoTests = oldOnNew?.tests === "none ran" && oldOnOld?.tests === "none ran";
  if (hadNoTests || !oldOnNew || oldOnNew.tests === "passed") return false;
  if (suite.harness.length > 0) return true;

  // A test that is renamed along with what it tests looks removed too, but leaves as many tests as there were.
  const hasLoss = suite.weakened.length > 0 && (oldOnNew.tests === "failed" || suite.shrunk);
  if (hasLoss && newTests !== "fail") return true;

  // Tests that pass before and after, where the old ones told the two apart, were loosened. On a red base they were mended.
  return oldOnNew.tests === "failed" && oldOnOld?.tests === "passed" && newTests === "pass";
}
