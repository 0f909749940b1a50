import { UsageError } from "../base/refusal.ts";
import type { TaskRun } from "../desk/tasks/schema.ts";
import type { Context } from "../engine/context.ts";
import { driveRun } from "../engine/drive-run.ts";
import { onFleet } from "../engine/fleet.ts";
import { labelOfCall } from "../engine/label.ts";
import { type OpenProject, openProject } from "../engine/projects/projects.ts";
import { newRunId } from "../engine/records/run.ts";
import type { RunReport } from "../engine/report.ts";
import { requireIdle } from "../engine/runs/state.ts";
import { inVacantWorktree } from "../engine/runs/vacancy.ts";
import type { BacklogRow } from "../features/backlog/report.ts";
import { backlogTable } from "../features/backlog/table.ts";
import { planTaskRun, type TaskRunRequest } from "../features/run/plan-run.ts";
import { announceTaskRun, replaceRun } from "../features/run/start.ts";
import { draftTask, openTask } from "../features/tasks/open-task.ts";
import { policyFlags } from "../features/tasks/policy-flags.ts";
import { withStartingFolder } from "../features/tasks/starting-folder.ts";
import { readsIgnoredFile } from "../integrations/jev/client.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./call/command.ts";
import { field, type InputOf } from "./call/fields.ts";
import { workflowField } from "./call/label.ts";
import { queueField } from "./queue-field.ts";
import { maxCostField } from "./runs/bound-fields.ts";
import { detachField, repoField } from "./runs/fields.ts";
import { policyFields } from "./runs/policy-fields.ts";
import { runSummary, runsExitStatus } from "./runs/summary.ts";

const GOAL_BYTES = 2 * 1024 * 1024;

const input = {
  goal: field.longText("What to do; with --task, feedback on the work so far", {
    positional: true,
    maxBytes: GOAL_BYTES,
  }),
  task: field.taskOption("Go on with this task"),
  ready: field.flag("Run every ready task of the project, in dependency order"),
  jobs: field.integer("With --ready, the most tasks that run at once; 4 by default", { min: 1 }),
  watch: field.flag("With --ready, go on taking up tasks as they become ready"),
  doneWhen: field.list("A criterion that the reviewer holds a new goal to", { placeholder: "TEXT" }),
  ...policyFields,
  maxCost: maxCostField,
  merge: field.flag("Land the work once it has passed"),
  noMerge: field.flag("With --task, take back an earlier --merge"),
  detach: detachField,
  queue: queueField,
  workflow: workflowField,
  repo: repoField,
};

type Input = InputOf<typeof input>;

export default defineCommand({
  input,
  details:
    "An agent works in a worktree of its own. Deskmoot commits, runs the checks on that commit and has another agent review it, for up to --rounds rounds. Flags replace the project's values and stay with the task. With --ready and no --merge, the tasks land on a new integration branch.",
  examples: [
    'deskmoot run "Fix the retry bug" --check "npm test"',
    "deskmoot run --goal-file issue.md --agent codex --reviewer claude --merge",
    'deskmoot run --task shop/fix-the-retry-bug-4f1c2a "Also log each retry"',
    "deskmoot run --ready --jobs 4 --merge",
  ],
  run: (given, context) => onFleet(context, given.queue, (within) => runGiven(given, within)),
  text: (output, view) => (Array.isArray(output) ? backlogTable(output, view) : runSummary(output, view)),
  exitStatus: (output) => runsExitStatus([output].flat()),
});

async function runGiven(given: Input, context: Context): Promise<RunReport | BacklogRow[]> {
  if (given.merge && given.noMerge) throw new UsageError("Give --merge or --no-merge, not both.");
  if (given.ready) return runReady(given, context);
  if (given.watch || given.jobs !== undefined) {
    throw new UsageError("--jobs and --watch are for a backlog.", { hint: "Add --ready." });
  }
  if (given.goal === undefined && !given.task) {
    throw new UsageError("Give a goal, a task with --task, or --ready.", {
      hint: 'deskmoot run "Fix the retry bug"',
    });
  }
  const desk = await context.desk({ create: !given.task });
  const workflow = labelOfCall(desk, given.workflow, context);
  const subject = { ...(await subjectOf(desk, given, context)), withheld: await readsIgnoredFile(context) };
  // A task that has run keeps its folder, wherever it is taken up.
  const flags = subject.task.run ? policyFlags(given) : await flagsHere(given, subject.open, context);
  const { merge = false } = { ...subject.task.run, ...flags };
  const request = { ...subject, flags, merge, workflow, advised: true };

  const plan = await planTaskRun(desk, request, context);
  const held = await inVacantWorktree(context, desk, request, plan.spec.options, async () => {
    await announceTaskRun(desk, plan, request, context);
    return replaceRun(context, desk, request.task, { ...plan.spec, max_cost: given.maxCost });
  });
  return driveRun(context, desk, held, given);
}

async function runReady(given: Input, context: Context): Promise<BacklogRow[]> {
  if (given.goal !== undefined || given.task || given.doneWhen.length > 0) {
    throw new UsageError("--ready runs the tasks on file, so it takes no goal, --task or --done-when.", {
      hint: "Add the task first: deskmoot task add",
    });
  }
  const desk = await context.desk({ create: true });
  const workflow = labelOfCall(desk, given.workflow, context);
  const open = await openProject(desk, given.repo, context);

  const { runBacklog } = await import("../features/backlog/start.ts");
  return runBacklog(context, desk, {
    ...given,
    open,
    workflow,
    flags: await flagsHere(given, open, context),
  });
}

function flagsHere(given: Input, open: OpenProject, { cwd, env }: Context): Promise<Partial<TaskRun>> {
  return withStartingFolder(policyFlags(given), open, { cwd, env, repo: given.repo });
}

async function subjectOf(
  desk: Store,
  given: Input,
  context: Context,
): Promise<Omit<TaskRunRequest, "flags" | "merge">> {
  const runId = newRunId();
  if (!given.task) {
    const open = await openProject(desk, given.repo, context);
    return {
      runId,
      open,
      task: draftTask(open.project.project, runId, given.goal ?? "", given.doneWhen),
      isDraft: true,
    };
  }

  const { task, open } = await openTask(desk, { ...given, task: given.task }, context);
  requireIdle(desk, task);
  return { runId, open, task, feedback: given.goal?.trim() ? given.goal : undefined };
}
