import * as v from "valibot";
import { short } from "../../base/wording.ts";
import { LandedSchema } from "../../desk/tasks/schema.ts";
import { taskName } from "../../desk/tasks/task.ts";
import { type Flow, readOptions, type Script, scripted } from "../../engine/flow.ts";
import { describeExit, lastLines } from "../../engine/programs/shell.ts";
import type { DoneJob, JobResult } from "../../engine/records/job-schema.ts";
import type { Commands } from "../../engine/records/result.ts";
import { type End, requireTask } from "../../engine/records/run.ts";
import { isRed, untilRed } from "../checks/flow.ts";
import type { Reversal } from "./actions.ts";

/** What is to be reverted, and why. */
export const RevertRequestSchema = v.object({
  landed: LandedSchema,
  /** The commits between which the landing's own change lies. */
  change: v.object({ base: v.string(), commit: v.string() }),
  message: v.string(),
  by: v.string(),
  reason: v.optional(v.string()),
});

const SHOWN_LINES = 10;

export const RevertOptionsSchema = v.object({ revert: RevertRequestSchema, timeout: v.string() });

export type RevertOptions = v.InferOutput<typeof RevertOptionsSchema>;

type Attempt = JobResult<"build-revert">;

/** Takes the reverse of a landing through the queue and the checks. `resume` tries again after any halt. */
export const revert: Flow = scripted(revertLanding);

function revertLanding(script: Script): End {
  const options = readOptions(script.run, RevertOptionsSchema);
  const { revert } = options;
  const { target } = revert.landed;
  const resume = `deskmoot resume ${script.run.id}`;

  for (let attempt = 1; ; attempt++) {
    const built = script.job({
      key: `revert-${attempt}`,
      name: "revert",
      action: "build-revert",
      revert,
    }).result;
    if ("conflicts" in built) {
      const cause = `The revert conflicts with later work on ${target} in ${built.conflicts.join(", ")}.`;
      script.ask(failure(cause, built, `on ${target} and resolve the conflicts`, resume));
      continue;
    }

    const { reversal, commands } = built;
    const red = firstFailedCheck(script, options, { attempt, reversal, commands });
    if (red?.result.landing === "stale") continue;

    const left = script.job({
      key: `land-${attempt}`,
      name: red ? "leave queue" : "land",
      action: "land-revert",
      revert,
      reversal,
      commands,
      red: red && true,
    }).result;
    if (left.landing === "moved") return reverted(script, target, built);

    if (left.landing === "blocked") {
      script.ask({
        outcome: "paused",
        reason: left.summary,
        hint: `Commit or put aside those edits, then: ${resume}`,
      });
    } else if (red && left.landing === "returned") {
      const cause = `\`${red.command}\` ${describeExit(red.result)} on ${target} without the task's change.`;
      const byHand = `on ${target} and mend what fails`;
      const end = failure(cause, built, byHand, resume);
      script.ask({ ...end, reason: `${end.reason}\n${lastLines(red.result.output, SHOWN_LINES)}`.trimEnd() });
    }
  }
}

/** Gives a check that was red, or was stopped because this commit can no longer land. */
function firstFailedCheck(
  script: Script,
  { revert, timeout }: RevertOptions,
  { attempt, reversal, commands }: { attempt: number; reversal: Reversal; commands: Commands },
): DoneJob<"check"> | undefined {
  const { onto, commit } = reversal;
  if (commit === onto) return undefined;

  const { target } = revert.landed;
  const { checks, setup } = commands;
  const landing = {
    target,
    branch: target,
    head: commit,
    message: revert.message,
    checks,
    reviewers: [],
    check_changes: [],
    merged: { onto, commit },
  };
  return untilRed(checks, (command, index) =>
    script.job({
      key: `check${index + 1}-revert-${attempt}`,
      name: "check revert",
      action: "check",
      command,
      setup,
      place: { kind: "commit", commit },
      landing,
      timeout,
    }),
  ).find(isRed);
}

function failure(cause: string, { dependants, reverse }: Attempt, byHand: string, resume: string): End {
  const { landed } = dependants;
  const others = landed.length > 0 ? ` These depend on it and have landed: ${landed.join(", ")}.` : "";
  return {
    outcome: "failed",
    reason: `${cause} Nothing was changed.${others}`,
    hint: `Revert any later work that needs it first, or do it by hand ${byHand}: git cherry-pick ${short(reverse)}\nThen: ${resume}`,
  };
}

function reverted({ run }: Script, target: string, built: Extract<Attempt, { reversal: Reversal }>): End {
  const { onto, commit, revert } = built.reversal;
  const { waiting, landed } = built.dependants;
  const lines = [
    commit === onto
      ? `${target} was already without the change, at ${short(revert)}.`
      : `Reverted on ${target} by ${short(revert)}.`,
    "The task is open again, and its branch holds the whole change.",
    waiting.length > 0 && `These wait for it again: ${waiting.join(", ")}.`,
    landed.length > 0 && `These depend on it and have landed, and stay as they are: ${landed.join(", ")}.`,
  ];
  return {
    outcome: "done",
    reason: lines.filter(Boolean).join("\n"),
    hint: `deskmoot run --task ${taskName(requireTask(run))}`,
  };
}
