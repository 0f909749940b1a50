import { short } from "../../../base/wording.ts";
import { acceptCommand } from "../../../desk/gate/gate.ts";
import { type Flow, readOptions, type Script, scripted } from "../../../engine/flow.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import type { End } from "../../../engine/records/run.ts";
import { personSection } from "../../tasks/flow/brief.ts";
import { type TaskRunOptions, TaskRunOptionsSchema } from "../../tasks/flow/run-options.ts";
import { checkBranch, checkProtection } from "./checks.ts";
import { completeCommit } from "./complete-commit.ts";
import { runDriver } from "./driver.ts";
import { land } from "./land.ts";
import { agreeOnPlan } from "./plan.ts";
import { reviewBranch } from "./review.ts";
import { type LandingResult, type Objection, type PullRequestSteps, TaskFlowState } from "./state.ts";
import { tryBase } from "./trial.ts";

/** What a run's record calls `taskFlow`. The registry lists the flow by this name. */
export const TASK_FLOW = "deliver";

/** Takes a task from its goal to a checked and approved branch, and on request into its target. */
export function taskFlow(pullRequests: PullRequestSteps): Flow {
  return scripted((script) =>
    runTask(new TaskFlowState(script, readOptions(script.run, TaskRunOptionsSchema), pullRequests)),
  );
}

function runTask(state: TaskFlowState): End {
  const { script } = state;
  const { claim, begin } = state.options;

  script.record({ kind: "claim", ...claim });
  if (begin === "implement") state.baseVerdict = tryBase(script, state.options);
  agreeOnPlan(state);
  if (state.options.skips_review) state.ownReview = () => unreviewed(state);
  const giveUp = begin === "land" ? (objection: Objection) => unlanded(state, objection) : undefined;
  return checkReviewAndLand(state, firstDelivery(state), giveUp);
}

/** Checks, reviews and perhaps lands a branch. An objection goes back to the driver, or else to `giveUp`. */
export function checkReviewAndLand(
  state: TaskFlowState,
  first: Delivery,
  giveUp?: (objection: Objection) => End,
): End {
  state.hasDriver = giveUp === undefined;
  for (let delivery = first; ; ) {
    delivery = completeCommit(state, delivery);
    const landing = state.landings + 1;
    let objection =
      examine(state, delivery) ?? state.steering("landing", [`merge-${landing}`, `publish-${landing}`]);
    if (!objection) {
      const shut = state.ownReview?.(delivery);
      if (shut) return shut;

      const result = (state.options.land === "pr" ? state.pullRequests.land : locally)(state, delivery);
      if ("objection" in result) objection = result.objection;
      else {
        objection = result.end.outcome === "merged" ? undefined : state.steering("end");
        if (!objection) return result.end;
      }
    }

    if (giveUp) return giveUp(objection);
    const isCatchUp = objection.merge && state.script.since(2);
    const free = objection.steeredAt ? "new instructions" : isCatchUp ? "catch up" : undefined;
    delivery = runDriver(state, { objection, from: delivery, free });
  }
}

function locally(state: TaskFlowState, delivery: Delivery): LandingResult {
  const { merge, accept } = state.options;
  const needsWord = !accept && state.whyPersonMustAccept(delivery);
  if (!merge) return { end: ready(state, delivery) };
  if (needsWord) return { end: { ...ready(state, delivery), outcome: "paused" } };

  const objection = land(state, delivery);
  return objection ? { objection } : { end: { outcome: "merged" } };
}

/** Takes up what is on the branch or loose in its worktree. */
export function commitBranch(script: Script, { place, claim }: TaskRunOptions): Delivery {
  return script.job({ key: "commit", name: "commit", action: "commit", seat: claim.assignee, place }).result
    .delivery;
}

function firstDelivery(state: TaskFlowState): Delivery {
  const { begin, delivery, incoming } = state.options;
  if (delivery) return delivery;
  if (incoming) return runDriver(state, { objection: addedCommits(incoming, state.options.feedback) });
  if (begin === "implement") return runDriver(state, {});

  const found = commitBranch(state.script, state.options);
  const holdsWork = found.files.length > 0 || found.refusal || found.commit === state.options.passed;
  return holdsWork ? found : runDriver(state, {});
}

export function addedCommits(commit: string, feedback?: string): Objection {
  const advice = feedback ? personSection(feedback) : "If all is well, change nothing.";
  return {
    reason: `Someone added commits to the pull request, up to ${short(commit)}.`,
    details: `They are now merged into your folder. Keep what they do, and leave no conflict marker.\n\n${advice}`,
    merge: commit,
  };
}

function examine(state: TaskFlowState, delivery: Delivery): Objection | undefined {
  const { passed, accept } = state.options;
  const stands = delivery.commit === passed && state.turns === 0 && !delivery.refusal;

  // Paths may have become protected since the commit passed.
  const objection = stands ? checkProtection(state, delivery) : checkBranch(state, delivery);
  if (objection) return objection;

  state.script.record({ kind: "submit" });
  if (accept) state.script.record({ kind: "accept", ...accept, commit: delivery.commit });
  if (stands || accept || state.ownReview) return undefined;

  const { turns } = state;
  return state.steering("review", [`route-${turns}`, `review-${turns}`]) ?? reviewBranch(state, delivery);
}

function ready(state: TaskFlowState, delivery: Delivery): End {
  const { project, task } = state;
  const reason = state.whyPersonMustAccept(delivery);
  const hint = reason ? acceptCommand({ project, id: task }) : `deskmoot task land ${project}/${task}`;

  state.checkpoint("standby", `${short(delivery.commit)} passed its checks and was approved.`, hint);
  return { outcome: "ready", reason, hint };
}

function unreviewed({ options, turns, project, task }: TaskFlowState): End | undefined {
  if (options.passed !== undefined && turns === 0) return undefined;
  return {
    outcome: "done",
    reason: "The work passed its checks. It skips the native review, so it waits for an approval.",
    hint: `deskmoot agent review ${options.reviewers[0] ?? "<agent>"} --task ${project}/${task}`,
  };
}

function unlanded(state: TaskFlowState, { reason }: Objection): End {
  return { outcome: "failed", reason, hint: `deskmoot run --task ${state.project}/${state.task} --merge` };
}
