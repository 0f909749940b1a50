import { type Flow, type Lane, type LaneEnd, readOptions, scripted } from "../../../engine/flow.ts";
import type { JobSpec } from "../../../engine/records/job-schema.ts";
import type { End } from "../../../engine/records/run.ts";
import { runExperiments } from "../../evidence/flow/examine.ts";
import { hasNewTests } from "../../evidence/flow/verdict.ts";
import { agreeOnPlan } from "../../run/flow/plan.ts";
import { checkReviewAndLand, commitBranch, taskFlow } from "../../run/flow/run-task.ts";
import { type PullRequestSteps, TaskFlowState } from "../../run/flow/state.ts";
import { tryBase } from "../../run/flow/trial.ts";
import { type Candidate, type ContestOptions, contestOptionsOf } from "../../tasks/flow/candidates.ts";
import { TaskRunOptionsSchema } from "../../tasks/flow/run-options.ts";
import type { Standing } from "../actions.ts";
import { type Contender, type Finalist, PHASES, shelving, stoppedByCost, workOf } from "./contenders.ts";
import { choose } from "./rank.ts";

/** The flow of a task. If it has candidates, one's work is put on its branch first, and the rest is as ever. */
export function withCandidates(pullRequests: PullRequestSteps): Flow {
  const alone = taskFlow(pullRequests);
  const several = scripted((script) => {
    const { candidates = [], pick } = contestOptionsOf(script.run);
    const state = new TaskFlowState(script, readOptions(script.run, TaskRunOptionsSchema), pullRequests);

    script.record({ kind: "claim", ...state.options.claim });
    return pick ? takePicked(state, candidates, pick) : compete(state, candidates);
  });
  return (run, jobs) => (run.options.candidates ? several : alone)(run, jobs);
}

function compete(state: TaskFlowState, candidates: Candidate[]): End {
  const { script, options } = state;
  state.baseVerdict = tryBase(script, options);
  agreeOnPlan(state);

  const ends = script.sideBySide(candidates.map((candidate) => workOf(state, candidate)));
  const spent = stoppedByCost(ends);
  if (spent) return spent;

  // One that needs a person's word counts only if no other passed.
  const passed = ends.flatMap((end) => ("value" in end ? end.value : []));
  const sound = passed.filter((contender) => !doubtAbout(contender));
  const left = sound.length > 0 ? sound : passed;
  const [first, ...others] = left.length > 0 ? compare(state, left, candidates) : [];
  if (!first) return nonePassed(state, candidates, ends);

  const choice = choose(state, [first, ...others]);
  if ("end" in choice) return choice.end;

  const { winner, ranking, why } = choice;
  const standings = ends.map((end, index): Standing => {
    const number = index + 1;
    const finalist = [first, ...others].find((each) => each.number === number);
    if (!finalist) return { number, dropped: "value" in end ? doubtAbout(end.value) : end.stopped.reason };

    const place = ranking.findIndex(({ delivery }) => delivery.tree === finalist.delivery.tree);
    return { number, rival_tests: finalist.rival_tests, rank: place < 0 ? undefined : place + 1 };
  });
  adopt(state, { chosen: winner.number, source: winner.delivery.commit, why, standings });

  // Its author goes on with the rounds that it has left, but a session cannot follow it to another folder.
  script.continueFrom(winner.state.script);
  state.setBrief(winner.state.options.brief);
  Object.assign(state, { ...winner.state, script, options, session: undefined });
  return checkReviewAndLand(state, winner.delivery);
}

function doubtAbout({ state, delivery }: Contender): string | undefined {
  return state.whyPersonMustAccept(delivery);
}

type RivalTests = Finalist["rival_tests"][number];

/** Runs each one's new tests on the code of the others, and clears all the candidates' worktrees meanwhile. */
function compare(state: TaskFlowState, left: Contender[], all: Candidate[]): Finalist[] {
  const testers = left.filter(({ delivery: { suite } }) => suite && hasNewTests(suite));
  const pairs = left.flatMap((coder) =>
    testers.flatMap((tester) => (tester === coder ? [] : { coder, tester })),
  );
  const ends = state.script.sideBySide<RivalTests["result"] | undefined>([
    ...pairs.map(({ tester, coder }) => testsOn(state, tester, coder)),
    ...all.map((candidate) => shelving(state, candidate)),
  ]);

  return left.map((contender) => ({
    ...contender,
    rival_tests: pairs.flatMap(({ coder, tester }, index): RivalTests | [] => {
      const end = ends[index];
      const result = (end && "value" in end && end.value) || "unknown";
      return coder === contender ? { of: tester.number, result } : [];
    }),
  }));
}

function testsOn(state: TaskFlowState, tester: Contender, coder: Contender): Lane<RivalTests["result"]> {
  const experiment = {
    name: `tests of candidate ${tester.number} on candidate ${coder.number}`,
    suite: tester.delivery.commit,
    code: coder.delivery.commit,
    base: coder.delivery.base,
    withHarness: false,
  };
  return {
    prefix: `t${tester.number}c${coder.number}-`,
    adapt: (spec) => ({ ...spec, phase: PHASES.compare }),
    steps(script) {
      const tests = runExperiments(script, [experiment], state.checkSetting)[0]?.tests;
      return tests === "passed" ? "pass" : tests === "failed" ? "fail" : "unknown";
    },
  };
}

/** One `resume` then answers every question, and gives every failed job another go. */
function nonePassed(state: TaskFlowState, candidates: Candidate[], ends: LaneEnd<Contender>[]): End {
  const stops = ends.flatMap((end) => ("stopped" in end ? end.stopped : []));
  const reasons = candidates.map(
    ({ number, agent }, index) => `${number} (${agent}): ${stops[index]?.reason}`,
  );
  const needs_answer = stops.some((stop) => stop.needs_answer) || undefined;
  const question = stops.flatMap((stop) => stop.question ?? []).join(" ") || undefined;

  return {
    outcome: stops.some(({ outcome }) => outcome === "paused") ? "paused" : "failed",
    reason: ["No candidate passed.", ...reasons].join("\n"),
    hint:
      state.resumeCommand +
      (needs_answer ? ' answer "<your answer>"' : question ? ' retry "<instructions>"' : ""),
    needs_answer,
    question,
  };
}

function takePicked(
  state: TaskFlowState,
  candidates: Candidate[],
  { number, replaces }: NonNullable<ContestOptions["pick"]>,
): End {
  const { script, options } = state;
  const branchOf = (wanted?: number): string | undefined =>
    candidates.find((candidate) => candidate.number === wanted)?.place.branch;

  if (number !== replaces) script.record({ kind: "return" });
  // If none passed, their worktrees are still there.
  if (replaces === undefined) script.sideBySide(candidates.map((candidate) => shelving(state, candidate)));
  adopt(state, {
    chosen: number,
    source: `refs/heads/${number === replaces ? options.place.branch : branchOf(number)}`,
    keep_on: branchOf(replaces),
    why: `A person picked candidate ${number}.`,
  });
  return checkReviewAndLand(state, commitBranch(script, options));
}

type Adoption = Pick<JobSpec<"adopt">, "chosen" | "source" | "keep_on" | "why" | "standings">;

function adopt({ script, options }: TaskFlowState, adoption: Adoption): void {
  script.job({
    key: "adopt",
    name: `take candidate ${adoption.chosen}`,
    action: "adopt",
    phase: PHASES.adopt,
    seat: options.claim.assignee,
    place: options.place,
    ...adoption,
  });
}
