import { short } from "../../../base/wording.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { isRed, untilRed } from "../../checks/flow.ts";
import type { Landing, MergedLanding } from "../../landing/actions.ts";
import { commitMessage } from "../../tasks/flow/commit-message.ts";
import { redCheck } from "./checks.ts";
import { type Objection, steeredAt, type TaskFlowState } from "./state.ts";

/** Takes an approved branch through the queue into its target, which moves only to a checked tree. */
export function land(state: TaskFlowState, delivery: Delivery): Objection | undefined {
  const { script, options } = state;
  const { place } = options;
  const landing = {
    ...landingOf(state, delivery),
    resolves: (state.hasDriver && script.since(2)) || undefined,
  };

  for (;;) {
    const attempt = ++state.landings;
    const built = script.job({ key: `merge-${attempt}`, name: "merge", action: "merge", landing }).result;
    const { onto, commands } = built;
    if ("conflicts" in built) {
      state.commands = commands;
      return conflict(place.target, onto, built.conflicts);
    }

    const { commit } = built;

    const merged = { ...landing, merged: { onto, commit }, commands };
    const isProven = commit === onto || (built.tree === delivery.tree && !commands);
    const red = isProven ? undefined : firstFailedCheck(state, merged);
    if (red?.result.landing === "stale") continue;

    const moved = script.job({
      key: `land-${attempt}`,
      name: red ? "leave queue" : "land",
      action: "land",
      landing: red ? { ...merged, red: true } : merged,
    }).result;
    if (moved.landing === "stale") continue;
    if (moved.landing === "steered") return steeredAt("merge");
    if (red) {
      state.commands = commands;
      return redMerge(place.target, onto, red);
    }

    if (moved.landing === "blocked") {
      state.halt("paused", moved.summary, `Commit or put aside those edits, then: ${state.resumeCommand}`);
    }
    if (moved.landing !== "moved") continue;

    finishLanded(state, `Landed on ${place.target} as ${short(moved.commit)}.`);
    return undefined;
  }
}

/** The last steps of work that its target now holds. */
export function finishLanded(state: TaskFlowState, summary: string): void {
  const { place, claim } = state.options;
  state.checkpoint("complete", summary, "Nothing is left to do.");
  state.script.job({ key: "clear", name: "clear", action: "clear", seat: claim.assignee, place });
}

/** Gives a check that was red, or was stopped because the merge can no longer land. */
function firstFailedCheck(state: TaskFlowState, landing: MergedLanding): DoneJob<"check"> | undefined {
  const { commit } = landing.merged;
  const runs = untilRed(landing.commands?.checks ?? landing.checks, (command, index) =>
    state.script.job({
      key: `check${index + 1}-merge-${state.landings}`,
      name: "check merge",
      action: "check",
      command,
      setup: landing.commands?.setup,
      place: { kind: "commit", commit },
      landing,
      timeout: state.options.timeout,
    }),
  );
  return runs.find(isRed);
}

export function landingOf(state: TaskFlowState, delivery: Delivery): Landing {
  const { options } = state;
  const { target, branch, checks } = options.place;
  return {
    target,
    branch,
    head: delivery.commit,
    message: commitMessage(state),
    templated: options.landing?.commit_message !== undefined || undefined,
    squash: options.landing?.merge === "squash" || undefined,
    checks,
    branch_commands: state.commands,
    reviewers: options.reviewers,
    check_changes: delivery.check_changes,
  };
}

function redMerge(target: string, onto: string, check: DoneJob<"check">): Objection {
  const { reason, details } = redCheck(check, `the merge with ${target}, which has moved`);
  return { reason, details: `${details}\n\n${target} is now merged into your folder.`, merge: onto };
}

function conflict(target: string, onto: string, conflicts: string[]): Objection {
  return {
    reason: `The branch conflicts with ${target} in ${conflicts.join(", ")}.`,
    details: `${target} is now merged into your folder, with conflict markers in those files. Edit each so that the aims of both sides hold and no marker is left.`,
    subject: `Resolve the conflicts with ${target}`,
    merge: onto,
  };
}
