import { type DeliverRequest, planDelivery } from "../flows/deliver/plan.ts";
import { draftTask } from "../flows/deliver/subject.ts";
import { openProject } from "../jobs/projects.ts";
import { newRootId } from "../jobs/root.ts";
import { UsageError } from "../store/refusal.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./command.ts";
import type { Context } from "./context.ts";
import { field, type InputOf } from "./fields.ts";
import { labelOfCall, workflowField } from "./label.ts";
import { announceDelivery } from "./runs/announce.ts";
import { maxCostField } from "./runs/bound-fields.ts";
import { conduct } from "./runs/conduct.ts";
import { openTask } from "./runs/open-task.ts";
import { policyFields, policyFlags } from "./runs/policy-fields.ts";
import { runExitStatus, runSummary } from "./runs/summary.ts";
import { requireIdle, takeOver } from "./runs/takeover.ts";
import { inVacantWorktree } from "./runs/vacancy.ts";

const GOAL_BYTES = 2 * 1024 * 1024;

const input = {
  goal: field.longText("What to do; with --task, feedback on the work so far", {
    positional: true,
    maxBytes: GOAL_BYTES,
  }),
  task: field.taskOption("Go on with this task"),
  doneWhen: field.list("A criterion that the reviewer holds a new goal to", { placeholder: "TEXT" }),
  ...policyFields,
  maxCost: maxCostField,
  merge: field.flag("Land the work once it has passed"),
  detach: field.flag("Return at once, and run in the background"),
  workflow: workflowField,
  repo: field.text("A project, a path or owner/repo; by default the repository around you", {
    placeholder: "R",
  }),
};

type Input = InputOf<typeof input>;

export default defineCommand({
  input,
  details:
    "An agent works in a worktree of its own. Deskmoot commits, runs the checks on that commit and has another agent review it, for up to --rounds rounds. Flags replace the project's values and stay with the task.",
  examples: [
    'deskmoot run "Fix the retry bug" --check "npm test"',
    "deskmoot run --goal-file issue.md --agent codex --reviewer claude --merge",
    'deskmoot run --task shop/fix-the-retry-bug-4f1c2a "Also log each retry"',
  ],
  async run(given, context) {
    if (given.goal === undefined && !given.task) {
      throw new UsageError("Give a goal, or a task with --task.", {
        hint: 'deskmoot run "Fix the retry bug"',
      });
    }
    const desk = await context.desk({ create: !given.task });
    const workflow = labelOfCall(desk, given.workflow, context);
    const subject = await subjectOf(desk, given, context);
    const request = { ...subject, flags: policyFlags(given), merge: given.merge, workflow };

    const plan = await planDelivery(desk, request, context.env);
    const held = await inVacantWorktree(desk, request, plan.spec.options, async () => {
      await announceDelivery(desk, plan, request, context);
      return takeOver(context, desk, request.task, { ...plan.spec, max_cost: given.maxCost });
    });
    return conduct(context, desk, held, given);
  },
  text: runSummary,
  exitStatus: runExitStatus,
});

async function subjectOf(
  desk: Store,
  given: Input,
  context: Context,
): Promise<Omit<DeliverRequest, "flags" | "merge">> {
  const root = newRootId();
  if (!given.task) {
    const open = await openProject(desk, given.repo, context);
    return {
      root,
      open,
      task: draftTask(open.project.project, root, given.goal ?? "", given.doneWhen),
      isDraft: true,
    };
  }

  const { task, open } = await openTask(desk, { ...given, task: given.task }, context);
  requireIdle(desk, task);
  return { root, open, task, feedback: given.goal?.trim() ? given.goal : undefined };
}
