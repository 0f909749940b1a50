import { UsageError } from "../../base/refusal.ts";
import { requireCoordinator } from "../../desk/tasks/rules.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { launchReview } from "../../features/review/launch.ts";
import { attemptLine } from "../../features/review/report.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";
import { namesPane, placeFields } from "../shared-fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    by: field.actor("The task's coordinator", { required: true }),
    reviewer: field.text("The agent (default: one that wrote none of the work)", { placeholder: "NAME" }),
    gate: field.list("A gate that passed elsewhere, as a reference; it is not run", { placeholder: "REF" }),
    application: placeFields.application,
    placement: field.text("The tmux or Herdr session for the reviewer's pane", {
      placeholder: "SESSION",
      suggestFor: "session",
    }),
    socket: placeFields.socket,
    detach: field.flag("Return at once, and review in the background"),
  },
  details:
    "The task must be in review, with a clean worktree. Its checks run first, and if one fails, no " +
    "reviewer starts. The reviewer runs without a terminal unless you name a session for its pane. The " +
    "task keeps its status whatever the verdict is. The command exits 0 for every verdict, and 1 if a " +
    "check fails.",
  examples: [
    "deskmoot behavioral-review launch shop/retry-bug --by main@shop",
    "deskmoot behavioral-review launch shop/retry-bug --by main@shop --application tmux --placement work",
  ],

  async run({ task: name, by, reviewer, gate, application, placement, socket, detach }, context) {
    requireFilled({ reviewer, application, placement, socket, gate: gate.find((each) => !each.trim()) });
    const choice = { application, session: placement, socket };
    const inPane = namesPane(choice);
    if (inPane && detach) throw new UsageError("--detach is for a headless review, not one in a pane.");
    if (inPane && placement === undefined) {
      throw new UsageError("Missing --placement.", { hint: "Name the session that is to hold the pane." });
    }

    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    requireCoordinator(task, actingAs(desk, by, context));

    return launchReview(context, desk, { task, reviewer, gateReferences: gate, inPane }, { choice, detach });
  },

  text({ review, pane, ...report }, view) {
    if (!review) return runSummary(report, view);
    if (!pane) return `${attemptLine(review, view)}\n${runSummary(report, view)}`;
    return `${attemptLine(review, view)}\n${review.reviewer.address} is in pane ${pane}.\n${view.bold("next:")} ${view.hint(report.hint ?? "")}`;
  },
  exitStatus: runExitStatus,
});
