import { join, sep } from "node:path";
import { firstFew } from "../../base/wording.ts";
import { recordFoldersIn } from "../../desk/locate.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import { openProject } from "../../engine/projects/projects.ts";
import { newRunId, type Run, type RunSpec, runLockFile } from "../../engine/records/run.ts";
import { dollars } from "../../engine/records/usage.ts";
import type { RunReport } from "../../engine/report.ts";
import { beginRun, driveRun, type HeldRun, requireSandboxFor } from "../../engine/runner/drive-run.ts";
import { cancelRun } from "../../engine/runs/control.ts";
import { labelOfCall } from "../../engine/runs/label.ts";
import { lastRunOf, requireIdle, stillRunning } from "../../engine/runs/state.ts";
import { inVacantWorktree } from "../../engine/workspaces/occupancy.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { announceChoice } from "../../integrations/jev/agent-choice.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import {
  attachmentsOf,
  keepAttachments,
  readAttachments,
  requireNoAttachments,
  warnOfAbsent,
} from "../tasks/attachments.ts";
import { feedbackWith, goalOf } from "../tasks/flow/brief.ts";
import type { TaskRunOptions } from "../tasks/flow/run-options.ts";
import { draftTask, openTask } from "../tasks/open-task.ts";
import type { PolicySource } from "../tasks/policy.ts";
import { type PolicyValues, policyFlags, withStartingFolder } from "../tasks/policy-flags.ts";
import { warnOfUnseenFiles } from "../tasks/unseen-files.ts";
import { planLanding, planTaskRun, type TaskRunPlan, type TaskRunRequest } from "./plan-run.ts";
import { withdrawMerge } from "./withdraw-merge.ts";

export interface TaskToRun extends PolicyValues {
  /** With `task`, it is feedback on the work so far. */
  goal?: string;
  task?: Pick<Task, "project" | "id">;
  doneWhen: string[];
  /** Have a plan written and approved first. */
  plan?: boolean;
  /** Paths, from the caller's folder. */
  attach?: string[];
  repo?: string;
  workflow?: string;
  maxCost?: number;
  detach: boolean;
}

/** Resolves a request into the run that is to begin. */
type Planning = (desk: Store, request: TaskRunRequest, context: Context) => Promise<TaskRunPlan>;

/** Runs a new goal as a task of its own, or goes on with a task on file. */
export async function startTaskRun(
  context: Context,
  given: TaskToRun,
  planRun: Planning = planTaskRun,
): Promise<RunReport> {
  const desk = await context.desk({ create: !given.task });
  const workflow = labelOfCall(desk, given.workflow, context);
  const subject = { ...(await subjectOf(desk, given, context)), withheld: await readsIgnoredFile(context) };

  // A task that has run keeps its folder, wherever it is taken up.
  const flags = subject.task.run
    ? policyFlags(given)
    : await withStartingFolder(policyFlags(given), subject.open, { ...context, repo: given.repo });
  const { merge = false } = { ...subject.task.run, ...flags };
  if (given.plan) flags.awaits_plan = true;

  const files = readAttachments(context.cwd, given.attach, subject.task.attachments);
  const attachments = attachmentsOf(files);
  const feedback = given.task && feedbackWith(given.goal, attachments);
  const request = { ...subject, feedback, attachments, flags, merge, workflow, advised: true };

  const plan = await planRun(desk, request, context);
  const { site, options } = plan.spec;
  if (context.fleet) requireNoAttachments(options.brief.attachments);
  keepAttachments(desk, files, site, context.env);
  const unread = subject.task.run ? given.goal : [goalOf(options.brief), feedback].join("\n");
  await warnOfUnseenFiles(context, unread, { attached: given.attach, site, commit: options.place.start });

  const held = await inVacantWorktree(context, desk, request, plan.spec.options, async () => {
    await announceTaskRun(desk, plan, request, context);
    const earlier = given.maxCost === undefined ? lastRunOf(desk, request.task)?.max_cost : undefined;
    if (earlier !== undefined)
      context.note(`The earlier --max-cost of ${dollars(earlier)} holds for this run too.`);
    return replaceRun(context, desk, request.task, { ...plan.spec, max_cost: given.maxCost });
  });
  return driveRun(context, desk, held, given);
}

async function subjectOf(
  desk: Store,
  given: TaskToRun,
  context: Context,
): Promise<Omit<TaskRunRequest, "flags" | "merge">> {
  const runId = newRunId();
  if (!given.task) {
    const open = await openProject(desk, given.repo, context);
    const task = draftTask(open.project.project, runId, given.goal ?? "", given.doneWhen);
    return { runId, open, task, isDraft: true };
  }

  const { task, open } = await openTask(desk, { ...given, task: given.task }, context);
  requireIdle(desk, task);
  return { runId, open, task };
}

/** Lands a task's branch as it stands, with no agent. */
export async function landTask(
  context: Context,
  name: Pick<Task, "project" | "id">,
  { accept, pr, detach }: Pick<TaskRunOptions, "accept"> & Pick<PolicyValues, "pr"> & { detach?: boolean },
): Promise<RunReport> {
  const desk = await context.desk();
  const { task, open } = await openTask(desk, { task: name }, context);
  requireIdle(desk, task);

  const request = { runId: newRunId(), open, task, accept, flags: policyFlags({ pr }) };
  const held = await replaceRun(context, desk, task, await planLanding(desk, request, context));
  return driveRun(context, desk, held, { detach });
}

export function announceTaskRun(
  desk: Store,
  plan: TaskRunPlan,
  request: TaskRunRequest,
  context: Context,
): Promise<void> {
  const { project, task, options } = plan.spec;
  context.note(`Task ${project}/${task}, on ${options.place.branch} from ${options.place.target}.`);
  if (options.merge && !request.flags.merge) {
    context.note("An earlier --merge holds, so it lands once it has passed. --no-merge takes that back.");
  }
  warnOfAbsent(context, request.task.attachments, options.brief.attachments);
  announceChoice(context, "Driver", options.choice);
  return announcePolicy(desk, plan, request, context);
}

const SOURCE_NOTES: Partial<Record<PolicySource, string>> = {
  inferred: " (found in the repository)",
  "deskmoot.yaml": " (from deskmoot.yaml)",
};

export async function announcePolicy(
  desk: Store,
  { spec, policy }: TaskRunPlan,
  request: TaskRunRequest,
  context: Context,
): Promise<void> {
  const { site, checks, sources, fault } = policy;
  const { target } = spec.options.place;
  const found = (source: PolicySource): string => SOURCE_NOTES[source] ?? "";

  if (fault)
    context.warn(`${fault.message} This run goes without that file, and lands only if it repairs it.`);

  if (site.folder) context.note(`Folder: ${site.folder}, where setup and checks run`);
  if (site.setup.length > 0) context.note(`Setup: ${site.setup.join("; ")}${found(sources.setup)}`);
  context.note(`Check: ${checks.join("; ")}${found(sources.check)}`);

  const uncommitted = request.isDraft ? await usersChanges(desk, site.checkout) : [];
  if (uncommitted.length === 0) return;
  context.warn(
    `Your uncommitted changes are not included (${firstFew(uncommitted, 3)}): the work starts from the tip of ${target}.`,
  );
}

/** The records of a Desk that lies inside the checkout are not the user's work. */
async function usersChanges(desk: Store, checkout: string): Promise<string[]> {
  const records = recordFoldersIn(desk).map((folder) => folder + sep);
  const isRecord = (path: string): boolean =>
    records.some((folder) => join(checkout, path).startsWith(folder));
  return (await uncommittedPaths(checkout)).filter((path) => !isRecord(path));
}

/** Begins a run in place of the task's last one, which cannot be resumed meanwhile. */
export async function replaceRun(context: Context, desk: Store, task: Task, spec: RunSpec): Promise<HeldRun> {
  const last = lastRunOf(desk, task);
  if (!last) return beginRun(context, desk, spec);

  const lock = tryLock(runLockFile(desk, last.id));
  if (!lock) throw stillRunning(task, last.id);
  try {
    await requireSandboxFor(context, desk, spec);
    await cancelRun(desk, last.id, `Run ${spec.id} took the task over.`);
    // A run that only lands the same work keeps its place in a merge queue.
    if (!spec.options.delivery) await withdrawMerge(context, desk, last.id);
    return await beginRun(context, desk, withEarlierBound(spec, last));
  } finally {
    lock.release();
  }
}

/** A bound on cost stays with the task, as other flags do. A delegation tree has bounds of its own. */
function withEarlierBound(spec: RunSpec, { max_cost }: Run): RunSpec {
  return "tree" in spec.options ? spec : { ...spec, max_cost: spec.max_cost ?? max_cost };
}
