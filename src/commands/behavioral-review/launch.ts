import { digest } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { type ReviewAttempt, readReviews } from "../../desk/tasks/reviews.ts";
import { requireCoordinator } from "../../desk/tasks/rules.ts";
import { readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import { beginRun, driveRun } from "../../engine/drive-run.ts";
import type { RunReport } from "../../engine/report.ts";
import { placeReviewer, reviewInPane } from "../../features/review/in-pane.ts";
import { planReview } from "../../features/review/launch.ts";
import { type Lock, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/filled.ts";
import { namesPane, placeFields } from "../launch-fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";
import { attemptLine } from "./attempt-line.ts";

type Launch = RunReport & { review?: ReviewAttempt; pane?: string };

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
    "The task must be in review, with a clean worktree. Its checks run first, and a red one starts no " +
    "reviewer. The review is headless unless a pane is named. No verdict changes the task's status.",
  examples: [
    "deskmoot behavioral-review launch shop retry-bug --by main@shop",
    "deskmoot behavioral-review launch shop retry-bug --by main@shop --application tmux --placement work",
  ],

  async run(
    { task: name, by, reviewer, gate, application, placement, socket, detach },
    context,
  ): Promise<Launch> {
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

    const lock = lockLaunch(desk, task);
    try {
      const spec = await planReview(desk, { task, reviewer, gateReferences: gate, inPane }, context.env);
      const { options } = spec;
      if (options.subject.checks.length === 0) context.warn(`${task.project} has no check, so no gate runs.`);
      const place = inPane ? await placeReviewer(context, desk, task, options.subject, choice) : undefined;

      const held = await beginRun(context, desk, spec);
      const report = await driveRun(context, desk, held, { detach });
      if (place && report.outcome === "done") {
        return {
          ...report,
          ...(await reviewInPane(context, desk, { run: held.run, task, options, place })),
        };
      }
      return {
        ...report,
        review: readReviews(desk, task.project, task.id).find(({ run }) => run === spec.id),
      };
    } finally {
      lock.release();
    }
  },

  text({ review, pane, ...report }, view) {
    if (!review) return runSummary(report, view);
    if (!pane) return `${attemptLine(review, view)}\n${runSummary(report, view)}`;
    return `${attemptLine(review, view)}\n${review.reviewer.address} is in pane ${pane}.\n${view.bold("next:")} ${report.hint}`;
  },
  exitStatus: runExitStatus,
});

function lockLaunch(desk: Store, task: Task): Lock {
  const lock = tryLock(desk.local("locks", "reviews", `${digest(taskName(task), 16)}.lock`));
  if (lock) return lock;
  throw new Refusal("running", `A review of ${taskName(task)} is under way already.`, {
    hint: `deskmoot behavioral-review open ${task.project} ${task.id}`,
  });
}
