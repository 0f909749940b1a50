import { short } from "../../../base/wording.ts";
import { acceptCommand, describeCheckChanges } from "../../../desk/gate/gate.ts";
import type { Flow } from "../../../engine/flow.ts";
import { readOptions } from "../../../engine/flow-options.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import type { End } from "../../../engine/records/run.ts";
import { type Script, scripted } from "../../../engine/script.ts";
import { personSection } from "../../tasks/brief.ts";
import { type DeliverOptions, DeliverSchema } from "../../tasks/run-options.ts";
import { checkBranch, checkProtection } from "./checks.ts";
import { completeCommit } from "./complete-commit.ts";
import { drive } from "./drive.ts";
import { land } from "./land.ts";
import { review } from "./review.ts";
import type { PullRequestSteps } from "./state.ts";
import { type Objection, Story, type Turn } from "./state.ts";
import { tryBase } from "./trial.ts";

/** Takes a task from its goal to a checked and approved branch, and on request into its target. */
export function deliverFlow(pullRequests: PullRequestSteps): Flow {
  return scripted((script) =>
    deliver(new Story(script, readOptions(script.run, DeliverSchema), pullRequests)),
  );
}

function deliver(story: Story): End {
  const { script } = story;
  const { claim, begin } = story.options;

  script.record({ kind: "claim", ...claim });
  if (begin === "implement") story.baseVerdict = tryBase(script, story.options);
  if (story.options.skips_review) story.ownReview = () => unreviewed(story);
  const giveUp = begin === "land" ? (objection: Objection) => unlanded(story, objection) : undefined;
  return bringHome(story, firstDelivery(story), giveUp);
}

/** Checks, reviews and perhaps lands a branch. An objection goes back to the driver, or else to `giveUp`. */
export function bringHome(story: Story, first: Delivery, giveUp?: (objection: Objection) => End): End {
  story.hasDriver = giveUp === undefined;
  for (let delivery = first; ; ) {
    delivery = completeCommit(story, delivery);
    let objection = examine(story, delivery);
    if (!objection) {
      const shut = story.ownReview?.(delivery);
      if (shut) return shut;

      const turn = (story.options.land === "pr" ? story.pullRequests.land : locally)(story, delivery);
      if ("end" in turn) return turn.end;
      objection = turn.objection;
    }

    if (giveUp) return giveUp(objection);
    const free = objection.merge && story.script.since(2) ? "catch up" : undefined;
    delivery = drive(story, { objection, from: delivery, free });
  }
}

function locally(story: Story, delivery: Delivery): Turn {
  const { merge, accept } = story.options;
  const needsWord = delivery.check_changes.length > 0 && !accept;
  if (!merge) return { end: ready(story, delivery) };
  if (needsWord) return { end: { ...ready(story, delivery), outcome: "paused" } };

  const objection = land(story, delivery);
  return objection ? { objection } : { end: { outcome: "merged" } };
}

/** Takes up what is on the branch or loose in its worktree. */
export function commitBranch(script: Script, { place, claim }: DeliverOptions): Delivery {
  return script.job({ key: "commit", name: "commit", action: "commit", seat: claim.assignee, place }).result
    .delivery;
}

function firstDelivery(story: Story): Delivery {
  const { begin, delivery, incoming } = story.options;
  if (delivery) return delivery;
  if (incoming) return drive(story, { objection: addedCommits(incoming, story.options.feedback) });
  if (begin === "implement") return drive(story, {});

  const found = commitBranch(story.script, story.options);
  const holdsWork = found.files.length > 0 || found.refusal || found.commit === story.options.passed;
  return holdsWork ? found : drive(story, {});
}

export function addedCommits(commit: string, feedback?: string): Objection {
  const advice = feedback ? personSection(feedback) : "If all is well, change nothing.";
  return {
    reason: `Someone added commits to the pull request, up to ${short(commit)}.`,
    details: `They are now merged into your folder. Keep what they do, and leave no conflict marker.\n\n${advice}`,
    merge: commit,
  };
}

function examine(story: Story, delivery: Delivery): Objection | undefined {
  const { passed, accept } = story.options;
  const stands = delivery.commit === passed && story.turns === 0 && !delivery.refusal;

  // Paths may have become protected since the commit passed.
  const objection = stands ? checkProtection(story, delivery) : checkBranch(story, delivery);
  if (objection) return objection;

  story.script.record({ kind: "submit" });
  if (accept) story.script.record({ kind: "accept", ...accept, commit: delivery.commit });
  return stands || accept || story.ownReview ? undefined : review(story, delivery);
}

function ready(story: Story, { commit, check_changes }: Delivery): End {
  const { project, task } = story;
  const changed = check_changes.length > 0;
  const hint = changed ? acceptCommand({ project, id: task }) : `deskmoot task land ${project} ${task}`;

  story.checkpoint("standby", `${short(commit)} passed its checks and was approved.`, hint);
  return { outcome: "ready", reason: changed ? describeCheckChanges(check_changes) : undefined, hint };
}

function unreviewed({ options, turns, project, task }: Story): End | undefined {
  if (options.passed !== undefined && turns === 0) return undefined;
  return {
    outcome: "done",
    reason: "The work passed its checks. It skips the native review, so it waits for an approval.",
    hint: `deskmoot agent review ${options.reviewers[0] ?? "<agent>"} --task ${project}/${task}`,
  };
}

function unlanded(story: Story, { reason }: Objection): End {
  return { outcome: "failed", reason, hint: `deskmoot run --task ${story.project}/${story.task} --merge` };
}
