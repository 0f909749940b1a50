import { Refusal } from "../../base/refusal.ts";
import { mask } from "../../base/secrets/mask.ts";
import { commandLine } from "../../base/shell-word.ts";
import { short } from "../../base/wording.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { requireLanded } from "../../desk/tasks/reverts.ts";
import type { Landed } from "../../desk/tasks/schema.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readOptions } from "../../engine/flow.ts";
import { DEFAULT_TIMEOUT } from "../../engine/limits.ts";
import { newRunId, type RunSpec, readRun } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { beginRun, driveRun, stopRun } from "../../engine/runner/drive-run.ts";
import { runState } from "../../engine/runs/control.ts";
import { isAtWork, lastRunOf, requireIdle, stillRunning } from "../../engine/runs/state.ts";
import { requireAsSeen } from "../../engine/seen.ts";
import { landedRange } from "../../git/merged.ts";
import type { Range } from "../../git/range.ts";
import { branchTip, resolveCommit } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { openTask } from "../tasks/open-task.ts";
import { requireChecks, resolveGate } from "../tasks/policy.ts";
import { type RevertOptions, RevertOptionsSchema } from "./flow.ts";
import { REVERT_FLOW, revertsUnderWay } from "./runs.ts";

/** Lands the reverse of a task and reopens it. It needs no agent. */
export async function startRevert(
  context: Context,
  name: Pick<Task, "project" | "id">,
  given: { reason?: string; by?: string; detach?: boolean },
): Promise<RunReport> {
  const desk = await context.desk();
  const { task, open } = await openTask(desk, { task: name }, context);
  const { repository } = open.project;
  const landed = requireLanded(task);
  requireAsSeen(context.seen, "commit", landed.commit, `Task ${taskName(task)}`);
  requireIdle(desk, task);
  if (task.pull_request?.state === "merged" || (task.run?.land ?? open.project.land) === "pr") {
    throw landsThroughPulls(task);
  }

  const tip = (await branchTip(repository, landed.target)) ?? refuseLostTarget(task, landed);
  const change = await changeOf(repository, task, landed);
  const policy = await resolveGate(open, task.run ?? {}, { commit: tip }, context.env);
  requireChecks(policy);

  const id = newRunId();
  const earlierReason = await replaceEarlierRuns(context, desk, task, id);
  const reason = mask(given.reason?.trim() ?? "") || earlierReason;
  const paragraphs = [
    `Revert "${task.title}"`,
    reason,
    `This reverts commit ${change.commit}.`,
    `Deskmoot-Reverts: ${taskName(task)}`,
  ];
  const message = paragraphs.filter(Boolean).join("\n\n");

  const spec: RunSpec & { options: RevertOptions } = {
    id,
    flow: REVERT_FLOW,
    title: `Revert: ${task.title}`,
    workflow: lastRunOf(desk, task)?.workflow,
    project: task.project,
    task: task.id,
    site: policy.site,
    options: {
      revert: { landed, change, message, by: given.by ?? OPERATOR, reason },
      timeout: task.run?.timeout ?? DEFAULT_TIMEOUT,
    },
  };
  return driveRun(context, desk, await beginRun(context, desk, spec), given);
}

/** Ends what is left open on the task, and gives the reason of an earlier try at this revert. */
async function replaceEarlierRuns(
  context: Context,
  desk: Store,
  task: Task,
  id: string,
): Promise<string | undefined> {
  const earlier = revertsUnderWay(desk, task).at(-1);
  if (earlier && isAtWork(runState(desk, earlier))) throw stillRunning(task, earlier.id);

  // The run that landed it may have been killed before its end.
  for (const run of [lastRunOf(desk, task), earlier]) {
    if (run && (!run.end || run.end.outcome === "paused"))
      await stopRun(context, desk, run.id, `Run ${id} took the task over.`);
  }
  return earlier && readOptions(readRun(desk, earlier.id), RevertOptionsSchema).revert.reason;
}

/** What the landing brought to its target. */
async function changeOf(repository: string, task: Task, landed: Landed): Promise<Range> {
  const { commit, change } = landed;
  // A person's merge of just this branch also holds how they resolved its conflicts.
  const isOwnMerge = change && (await resolveCommit(repository, `${commit}^2`)) === change.commit;
  const range = await landedRange(repository, isOwnMerge ? { commit } : landed);
  // Without the task's own commits, a landing by hand cannot be told from what came with it.
  if (range && (!change || isOwnMerge || range.commit === change.commit)) return range;

  const message = `The repository no longer has commit ${short(change?.commit ?? commit)}, with which ${taskName(task)} landed.`;
  throw new Refusal("no-commit", message, {
    hint: 'Fetch it from a clone that has it, or have the change taken out as a new task: deskmoot run "<goal>"',
  });
}

function refuseLostTarget(task: Task, { target, commit }: Landed): never {
  throw new Refusal("no-branch", `Task ${taskName(task)} landed on ${target}, and that branch is gone.`, {
    hint: `Bring it back: ${commandLine("git", "branch", target, short(commit))}\nor, if it was merged into another branch, have the change taken out there: deskmoot run "<goal>"`,
  });
}

function landsThroughPulls(task: Task): Refusal {
  const { pull_request: pull } = task;
  const how = pull
    ? `landed through ${pull.url}`
    : "belongs to a target that changes only through pull requests";
  return new Refusal(
    "pull-request",
    `Task ${taskName(task)} ${how}, and a local revert would go past GitHub.`,
    {
      hint: `${pull ? "Use Revert on that page, or have" : "Have"} the change taken out as a new task: deskmoot run "<goal>" --pr`,
    },
  );
}
