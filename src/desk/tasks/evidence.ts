import * as v from "valibot";
import { firstFew } from "../../base/wording.ts";

const texts = v.array(v.string());

/** What the two experiments showed of one commit. */
export const EvidenceSchema = v.object({
  commit: v.string(),
  checks: texts,
  /** How the base's tests and harness do on the new code. */
  old_tests: v.picklist(["unchanged", "pass", "fail", "unknown"]),
  /** How the change's tests do on the old code. */
  new_tests: v.picklist(["none", "fail", "pass", "unknown"]),
  /** Who must judge the old suite's result: nobody, the reviewer, or a person. */
  verdict: v.picklist(["clear", "reviewer", "person"]),
  /** The old tests that fail on the new code, as far as the output names them. */
  failures: texts,
  /** The harness files that changed. */
  harness: texts,
  /** A phrase for each test that was removed, skipped or weakened. */
  weakened: texts,
  /** Why the old suite gave no answer. */
  unknown_because: v.optional(v.string()),
  /** The old suite does not pass on the base either. */
  base_red: v.optional(v.boolean()),
  /** The end of the old suite's output, if it did not pass. */
  output: v.optional(v.string()),
});

export type Evidence = v.InferOutput<typeof EvidenceSchema>;

const NEW_TESTS: Record<Evidence["new_tests"], string> = {
  none: "No test was added or edited.",
  fail: "The change's tests fail on the old code.",
  pass: "The change's tests also pass on the old code, so they do not show that it works.",
  unknown: "Whether the change's tests fail on the old code is unknown.",
};

/** The task's evidence, if it is about this commit. */
export function evidenceFor(
  holder: { evidence?: Evidence | undefined } | undefined,
  commit: string | null | undefined,
): Evidence | undefined {
  return holder?.evidence?.commit === commit ? holder?.evidence : undefined;
}

/** One line on the experiments, and one on weakened tests if there are any. */
export function describeEvidence(evidence: Evidence): string[] {
  const { old_tests, new_tests, verdict, weakened } = evidence;
  if (old_tests === "unchanged" && new_tests === "none") return ["No test was added, edited or removed."];

  const judge = verdict === "reviewer" ? ["Whether that is wanted is for the reviewer to judge."] : [];
  return [
    [describeOldTests(evidence), ...(old_tests === "fail" ? judge : []), NEW_TESTS[new_tests]].join(" "),
    ...(weakened.length > 0 ? [`Tests were removed or weakened: ${firstFew(weakened)}.`] : []),
  ];
}

function describeOldTests({ old_tests, failures, unknown_because, base_red }: Evidence): string {
  if (old_tests === "unchanged") return "No old test was touched.";
  if (old_tests === "pass") return "The old tests pass on the new code.";

  const base = base_red ? " They do not pass on the base either." : "";
  if (old_tests === "unknown")
    return `Whether the old tests pass on the new code is unknown, as ${unknown_because}.${base}`;
  return `The old tests fail on the new code${failures.length > 0 ? ` (${firstFew(failures, 3)})` : ""}.${base}`;
}

/** Why the green check of a commit with the verdict `person` is not enough. */
export function describeDoubt(evidence: Evidence): string {
  const { harness, weakened, old_tests, new_tests } = evidence;
  const edits = [
    ...(harness.length > 0 ? [`changes how tests are run (${firstFew(harness)})`] : []),
    ...(weakened.length > 0 ? [`removes or weakens tests (${firstFew(weakened)})`] : []),
  ];
  const otherwise =
    old_tests === "fail" && new_tests === "pass"
      ? "has tests that accept both the old and the new behaviour"
      : "has test files that keep this from showing";
  return `${describeOldTests(evidence)} The branch ${edits.join(" and ") || otherwise}.`;
}
