import { short } from "../../desk/gate.ts";
import type { Delivery, JobResult, Landing } from "../../jobs/job-schema.ts";
import { isRed, redCheck, runChecks } from "./checks.ts";
import type { Objection, Story } from "./story.ts";

/** Merges an approved branch into its target, which moves only to a tree that has passed the checks. */
export function land(story: Story, delivery: Delivery): Objection | undefined {
  const { script, options } = story;
  const { place, claim } = options;
  const landing = landingOf(story, delivery);

  for (;;) {
    const attempt = ++story.landings;
    const built = script.run({ key: `merge-${attempt}`, name: "merge", action: "merge", landing }).result;
    const { onto = "", commit } = built;
    if (commit === undefined) return conflict(place.target, built);

    const isProven = commit === onto || built.tree === delivery.tree;
    const red = isProven ? undefined : runChecks(story, commit, "check merge").find(isRed);
    if (red) {
      const { reason, details } = redCheck(red, `the merge with ${place.target}, which has moved`);
      return {
        reason,
        details: `${details}\n\n${place.target} is now merged into your folder.`,
        merge: onto,
      };
    }

    const merged = { ...landing, merged: { onto, commit } };
    const moved = script.run({
      key: `land-${attempt}`,
      name: "land",
      action: "land",
      landing: merged,
    }).result;
    if (moved.landing === "blocked") {
      story.halt(
        "paused",
        moved.summary ?? "",
        `Commit or put aside those edits, then: ${story.resumeCommand}`,
      );
    }
    if (moved.landing !== "moved") continue;

    story.checkpoint("complete", `Landed on ${place.target} as ${short(commit)}.`, "Nothing is left to do.");
    script.run({ key: "clear", name: "clear", action: "clear", seat: claim.assignee, place });
    return undefined;
  }
}

function landingOf({ options, project, task }: Story, delivery: Delivery): Landing {
  const { target, branch, checks, message } = options.place;
  return {
    target,
    branch,
    head: delivery.commit,
    message: `Merge ${branch}: ${message}\n\nDeskmoot-Task: ${project}/${task}`,
    checks,
    reviewers: options.reviewers,
    check_changes: delivery.check_changes,
  };
}

function conflict(target: string, { onto, conflicts = [] }: JobResult): Objection {
  return {
    reason: `The branch conflicts with ${target} in ${conflicts.join(", ")}.`,
    details: `${target} is now merged into your folder, with conflict markers in those files. Edit each so that the aims of both sides hold and no marker is left.`,
    merge: onto,
  };
}
