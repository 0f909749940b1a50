import { Refusal } from "../../../base/refusal.ts";
import { short } from "../../../base/wording.ts";
import type { Script } from "../../../engine/flow.ts";
import { type AgentActionName, isAgentJob, isWriting } from "../../../engine/records/agent-job.ts";
import { type AgentJob, type DoneJob, type Job, jobsOf } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import type { End } from "../../../engine/records/run.ts";
import { checkedChange, isRed } from "../../checks/flow.ts";
import { examineCommit } from "../../evidence/flow/examine.ts";
import { reviewCommit } from "../../review/flow/review-commit.ts";
import { redCheck, runChecks } from "../../run/flow/checks.ts";
import { reviewSubjectOf } from "../../run/flow/review.ts";
import { checkReviewAndLand, commitBranch } from "../../run/flow/run-task.ts";
import { type PullRequestSteps, TaskFlowState } from "../../run/flow/state.ts";
import type { CodeEnding, TreeOptions } from "./options.ts";
import { hasPassed } from "./policies.ts";
import type { TreeCode, TreeOutcome } from "./tree-types.ts";
import { modelKeyOf, standingVerdicts, treeFailureOf, withPortfolioIds } from "./verdicts.ts";

type Coded = TreeOutcome & { code: TreeCode };

/** Holds a task that is on file from the start. Gives the tip of its branch, loose work included, if it has one. */
export function takeUpBranch(script: Script, { delivery: options }: CodeEnding): string | undefined {
  if (options.claim.draft) return undefined;

  script.record({ kind: "claim", ...options.claim });
  if (options.begin !== "verify") return undefined;

  const found = commitBranch(script, options);
  if (found.refusal === undefined) return found.commit;
  throw new Refusal(
    "uncommitted",
    `The loose work in ${options.place.worktree} was refused: ${found.refusal}`,
    { hint: "Commit it or put it aside, then start again." },
  );
}

/** Makes the tree's code a task and a branch, and takes that to the gate as `run` does. */
export function deliverCode(
  script: Script,
  ending: CodeEnding,
  outcome: Coded,
  jobs: Job[],
  tree: TreeOptions,
  pullRequests: PullRequestSteps,
): End {
  const { code, last } = outcome;
  const state = new TaskFlowState(script, ending.delivery, pullRequests, ending.task);
  const { claim } = state.options;
  for (const writer of withPortfolioIds(code.writers, tree.roster)) state.writers.add(writer);
  state.writing.push(...jobs.filter(({ code }) => code?.write));

  // Further rounds lie outside the tree, so there are none where its legs or its spending limit would be bypassed.
  const isAlone = isWriting(last.action) && !jobs.some((job) => isAgentJob(job) && job.delegation);
  const mends = isAlone && tree.bounds.cost === undefined && tree.bounds.tokens === undefined;

  // Where only a check can be in the way, it is judged below, and can be run again.
  const judged = mends || restsOnChecks(script, outcome) ? { ...outcome, objection: undefined } : outcome;
  const failure = treeFailureOf(script.run, judged) ?? ownObjection(outcome);
  const isIndependent = independence(state, jobs, tree);
  const counts = (job: AgentJob): boolean => !ending.fans_out && !failure && isIndependent(job);
  let verdicts = standingVerdicts(outcome.reviews, code.commit, counts);
  const objector = verdicts.find(({ result }) => result.decision !== "approved");

  // The legs that approve stand in for the named reviewers, at `task land` too.
  if (!objector && verdicts.length > 0 && state.options.reviewers.length > 0) {
    state.options.reviewers = [...new Set(verdicts.flatMap(({ agent }) => agent ?? []))];
    claim.run.reviewers = state.options.reviewers;
  }
  if (claim.draft || claim.run.reviewers) script.record({ kind: "claim", ...claim, id: ending.task });

  const delivery = gather(state, code);
  state.checked = code.checks.filter((job): job is DoneJob<"check"> => job.state === "done");
  if (state.checked.length > 0) script.record(checkedChange(state.checked, code.commit));
  // The legs gave their word before the experiments, so none of them has judged an old test that fails.
  if (verdicts.length > 0 && !objector && failsOldTests(state, delivery)) verdicts = [];
  if (!ending.fans_out || failure) {
    reviewCommit(
      script,
      reviewSubjectOf(state, delivery),
      { finished: verdicts },
      { settles: state.answered },
    );
  }
  if (failure) return leave(state, failure);
  if (!mends) awaitGreen(state, code.commit);

  if (!ending.fans_out) state.ownReview = (latest) => ownReview(state, latest, verdicts, objector);
  state.turns = 1;
  state.roundsLeft--;
  return checkReviewAndLand(
    state,
    { ...delivery, left_out: last.result?.delivery?.left_out },
    mends ? undefined : ({ reason }) => leave(state, { outcome: "failed", reason }),
  );
}

function failsOldTests({ script, checked, checkSetting }: TaskFlowState, delivery: Delivery): boolean {
  if (!delivery.suite || checked.some(isRed)) return false;
  return examineCommit(script, delivery, checkSetting).evidence?.old_tests === "fail";
}

function restsOnChecks({ run }: Script, outcome: Coded): boolean {
  const { checks, verifies, commit } = outcome.code;
  const objections = standingVerdicts(outcome.reviews, commit, () => false);
  const failure = treeFailureOf(run, { ...outcome, objection: undefined }) ?? ownObjection(outcome);
  return (
    !failure &&
    objections.length === 0 &&
    verifies.every(hasPassed) &&
    checks.every(({ state }) => state === "done")
  );
}

/** A red check ends the run, and each `resume` tries it again: its cause may have lain outside the code. */
function awaitGreen(state: TaskFlowState, commit: string): void {
  for (let red = state.checked.find(isRed); red; ) {
    const hint = `${goOnCommand(state)}\nor run the check again: ${state.resumeCommand}`;
    state.halt("failed", redCheck(red, short(commit)).reason, hint);

    const runs = runChecks(state, commit);
    state.script.record(checkedChange(runs, commit));
    red = runs.find(isRed);
  }
}

/** Points the task's branch at the tree's commit, in place of the branches that the legs wrote on. */
function gather({ script, options }: TaskFlowState, { commit, branches }: TreeCode): Delivery {
  return script.job({
    key: "deliver",
    name: "deliver",
    action: "combine",
    seat: options.claim.assignee,
    place: { ...options.place, start: commit },
    code: { prune: branches },
  }).result.delivery;
}

function ownObjection({ last, result }: TreeOutcome): End | undefined {
  if (result?.decision !== "changes_requested") return undefined;
  return {
    outcome: "failed",
    reason: `${last.agent} asks for changes: ${result.summary ?? "see its findings."}`,
  };
}

function independence(
  { options }: TaskFlowState,
  jobs: Job[],
  { roster }: TreeOptions,
): (job: AgentJob) => boolean {
  const writers = jobsOf("implement", jobs).filter(({ result }) => result?.delivery);
  const writerModels = new Set(writers.map((job) => modelKeyOf(job, roster)));
  const earlier = withPortfolioIds(options.history.writers, roster);

  return (job) =>
    !writerModels.has(modelKeyOf(job, roster)) &&
    !withPortfolioIds([job.agent ?? ""], roster).some((name) => earlier.includes(name));
}

/** How the run ends if the coordinator's own review legs leave the gate shut. */
function ownReview(
  state: TaskFlowState,
  delivery: Delivery,
  verdicts: DoneJob<AgentActionName>[],
  objector?: DoneJob<AgentActionName>,
): End | undefined {
  if (objector) {
    const reason = `The review by ${objector.agent} did not approve: ${objector.result.summary ?? "see its findings."}`;
    return leave(state, { outcome: "failed", reason });
  }
  if (verdicts.length > 0 && state.turns === 1) return undefined;

  if (state.options.land === "pr") state.pullRequests.publishForReview(state, delivery);

  const reason = `${short(delivery.commit)} passed its checks, but no independent review leg approved it, so it cannot land yet.`;
  const reviewer = state.options.portfolio.find((agent) => !state.writers.has(agent)) ?? "<agent>";
  const hint = `deskmoot agent review ${state.options.reviewers[0] ?? reviewer} --task ${state.project}/${state.task}`;
  state.checkpoint("standby", reason, hint);
  return { outcome: state.options.merge ? "failed" : "done", reason, hint };
}

/** The work stays on the task's branch, for a later run to go on with. */
function leave(state: TaskFlowState, { reason = "", hint }: End): End {
  const goOn = goOnCommand(state);
  const next = hint?.includes(state.resumeCommand) ? `${hint}\nor: ${goOn}` : goOn;
  state.checkpoint("blocked", reason, next);
  return { outcome: "failed", reason, hint: next };
}

function goOnCommand({ project, task }: TaskFlowState): string {
  return `deskmoot run --task ${project}/${task} ["<feedback>"]`;
}
