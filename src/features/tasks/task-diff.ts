import { Refusal } from "../../base/refusal.ts";
import { mask } from "../../base/secrets/mask.ts";
import { plural } from "../../base/wording.ts";
import { findAssignee, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { rememberTaskSecrets } from "../../engine/known-secrets.ts";
import { mergedByHand } from "../../engine/projects/landed-code.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Delivery } from "../../engine/records/result.ts";
import { branchRange } from "../../engine/workspaces/delivery.ts";
import { looseWorkIn } from "../../engine/workspaces/writer.ts";
import { changedFiles, diffText } from "../../git/changes.ts";
import { landedRange } from "../../git/merged.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { namedCandidate, requireContest } from "./contest.ts";
import { openTask } from "./open-task.ts";
import { targetOf } from "./task-branch.ts";

const DIFF_BYTES = 32 * 1024 * 1024;

/** A task's change, or that of one of its candidates. With `stat` it has only the list of files. */
export async function readTaskDiff(
  context: Context,
  name: Pick<Task, "project" | "id">,
  { stat, candidate }: { stat: boolean; candidate?: string },
): Promise<{ base: string; commit: string; files: Delivery["files"]; diff?: string }> {
  const desk = await context.desk();
  const { task, open } = await openTask(desk, { task: name }, context);
  const { repository } = open.project;

  const { base, commit, worktree } = await (candidate === undefined
    ? changeRangeOf(desk, open, task)
    : candidateRangeOf(desk, open, task, candidate));
  if (worktree && (await looseWorkIn(repository, worktree)).length > 0) {
    context.warn(`${worktree} also holds uncommitted work, which is not shown.`);
  }

  const files = await changedFiles(repository, base, commit);
  if (stat) return { base, commit, files };

  rememberTaskSecrets(desk, task, context.env);
  const { text, omitted } = await diffText(repository, base, commit, DIFF_BYTES);
  if (omitted.length > 0)
    context.warn(
      `Over 32 MB, so it leaves out ${plural(omitted.length, "file")}. See git diff ${base} ${commit}`,
    );
  return { base, commit, files, diff: mask(text) };
}

async function candidateRangeOf(
  desk: Store,
  open: OpenProject,
  task: Task,
  name: string,
): ReturnType<typeof changeRangeOf> {
  const contest = requireContest(desk, task);
  const { number, place } = namedCandidate(contest, name);
  // The chosen one's work goes on in the task's own branch.
  if (number === contest.chosen) return changeRangeOf(desk, open, task);

  const { repository } = open.project;
  const commit = await branchTip(repository, place.branch);
  if (!commit) {
    throw new Refusal("no-branch", `Candidate ${number} has no branch: it never began, or gc removed it.`, {
      hint: `deskmoot job show ${contest.run}`,
    });
  }
  const base = task.landed ? place.start : (await branchRange(repository, place, place.start)).base;
  return { base, commit, worktree: place.worktree };
}

/** The commits between which a task's change lies, and its worktree until it has landed. */
export async function changeRangeOf(
  desk: Store,
  open: OpenProject,
  task: Task,
): Promise<{ base: string; commit: string; worktree?: string }> {
  const { repository } = open.project;
  const landed = task.landed && (await landedRange(repository, task.landed));
  if (landed) return landed;

  const seat = findAssignee(desk, task);
  if (!seat || !(await branchTip(repository, seat.branch))) {
    throw new Refusal("no-branch", `Task ${taskName(task)} has no branch yet.`, {
      hint: `deskmoot run --task ${taskName(task)}`,
    });
  }

  const target = targetOf(open, task);
  const { base, commit } = await branchRange(repository, {
    branch: seat.branch,
    target,
    remote: task.pull_request?.remote,
  });

  // A checked branch with nothing beyond its target has been merged by hand.
  const tip =
    base === commit && task.checks?.at(-1)?.commit === commit && (await branchTip(repository, target));
  const merged = tip ? await mergedByHand(desk, repository, task, { head: commit, tip }) : undefined;
  return { base, commit, ...merged?.change, worktree: seat.worktree };
}
