import type { Evidence } from "../../../desk/tasks/evidence.ts";
import type { Script } from "../../../engine/flow.ts";
import type { DoneJob, JobSpec } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { type CheckSetting, checkJob, earlierPass, isRed, keyOfTry } from "../../checks/flow.ts";
import { combined, hasNewTests, type SuiteRun, weigh } from "./verdict.ts";

type Change = Pick<Delivery, "commit" | "base" | "suite">;
type Spec = JobSpec<"check"> | JobSpec<"experiment">;

export interface Examination {
  /** The commit's own checks, up to the first that is red. */
  runs: DoneJob<"check">[];
  /** Absent if a check is red. */
  evidence?: Evidence;
}

/** The tests of the commit `suite` on the code of the commit `code`. Both come from `base`. */
export interface Experiment {
  name: string;
  suite: string;
  code: string;
  base: string;
  withHarness: boolean;
}

export function examineCommit(script: Script, change: Change, setting: CheckSetting): Examination {
  return examineCommits(script, [change], setting)[0] as Examination;
}

/**
 * Runs the checks of these commits, each with its experiments beside it, and gives what was found in their order.
 * Asking again about a commit finds the same jobs. The caller records the result.
 */
export function examineCommits(script: Script, given: Change[], setting: CheckSetting): Examination[] {
  const { checks } = setting;
  const subjects = given.map((change) => ({
    change,
    ...experimentsOn(script, change),
    runs: [] as DoneJob<"check">[],
  }));
  const green = (): typeof subjects => subjects.filter(({ runs }) => !runs.some(isRed));

  for (const index of checks.keys()) {
    const known = (commit: string): DoneJob<"check"> | undefined => earlierPass(setting, index, commit);
    const own = ({ commit }: Change): JobSpec<"check"> => checkJob(script, setting, index, commit);
    const going = green();

    // The checks come first, so that they are the last to wait for room.
    const done = runTogether(script, [
      ...going.flatMap(({ change }) => (known(change.commit) ? [] : own(change))),
      ...going
        .flatMap(({ oldOnNew, newOnOld }) => [...oldOnNew, ...newOnOld])
        .map((experiment) => experimentJob(script, setting, index, experiment)),
    ]);
    for (const { change, runs } of going)
      runs.push(known(change.commit) ?? (done.get(own(change).key) as DoneJob<"check">));
  }

  const outcome = (experiments: Experiment[]): SuiteRun | undefined =>
    runExperiments(script, experiments, setting)[0];
  // Only an old suite that does not pass raises the question of whether it ever did.
  const doubted = green().filter(({ oldOnNew }) => (outcome(oldOnNew)?.tests ?? "passed") !== "passed");
  const onBases = runExperiments(
    script,
    doubted.map(({ change }) => oldOnOld(change)),
    setting,
  );

  return subjects.map((subject) => {
    const { change, runs } = subject;
    if (runs.some(isRed) || !script.since(2)) return { runs };

    const findings = {
      oldOnNew: outcome(subject.oldOnNew),
      newOnOld: outcome(subject.newOnOld),
      oldOnOld: onBases[doubted.indexOf(subject)],
    };
    return { runs, evidence: weigh(change, checks, findings) };
  });
}

/** Runs every check for each experiment, all side by side, and gives how each experiment went. */
export function runExperiments(
  script: Script,
  experiments: Experiment[],
  setting: CheckSetting,
): (SuiteRun | undefined)[] {
  const specs = experiments.map((experiment) =>
    setting.checks.map((_, index) => experimentJob(script, setting, index, experiment)),
  );
  const done = runTogether(script, specs.flat());
  return specs.map((each) =>
    combined(each.map(({ key }) => (done.get(key) as DoneJob<"experiment">).result)),
  );
}

function experimentsOn(
  script: Script,
  { commit, base, suite }: Change,
): Record<"oldOnNew" | "newOnOld", Experiment[]> {
  if (!suite || !script.since(2)) return { oldOnNew: [], newOnOld: [] };

  const shared = { base, withHarness: true };
  const hasOldFiles = suite.tests.length > 0 || suite.harness.length > 0;
  return {
    oldOnNew: hasOldFiles ? [{ ...shared, name: "old tests on new code", suite: base, code: commit }] : [],
    newOnOld: hasNewTests(suite)
      ? [{ ...shared, name: "new tests on old code", suite: commit, code: base }]
      : [],
  };
}

function oldOnOld({ base }: Change): Experiment {
  return { name: "old tests on old code", suite: base, code: base, base, withHarness: true };
}

function experimentJob(
  script: Script,
  { checks, setup, timeout }: CheckSetting,
  index: number,
  { name, suite, code, base, withHarness }: Experiment,
): JobSpec<"experiment"> {
  const kind = withHarness ? "suite" : "tests";
  return {
    key: keyOfTry(script, `${kind}${index + 1}-${suite.slice(0, 10)}-on-${code.slice(0, 10)}`),
    name,
    action: "experiment",
    command: checks[index] ?? "",
    checks,
    setup,
    suite,
    with_harness: withHarness,
    place: { kind: "commit", commit: code, base },
    timeout,
  };
}

/** Two commits may ask for the same job, which then runs once. */
function runTogether(script: Script, given: Spec[]): Map<string, DoneJob | undefined> {
  const specs = [...new Map(given.map((spec) => [spec.key, spec])).values()];
  const jobs = script.all<"check" | "experiment">(specs);
  return new Map(specs.map(({ key }, index) => [key, jobs[index]]));
}
