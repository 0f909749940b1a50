import { Refusal } from "../../base/refusal.ts";
import { mask } from "../../base/secrets/mask.ts";
import { firstFew } from "../../base/wording.ts";
import { findAssignee, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { rememberTaskSecrets } from "../../engine/known-secrets.ts";
import { mergedByHand } from "../../engine/projects/landed-code.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { branchRange } from "../../engine/workspaces/delivery.ts";
import { commitBounds } from "../../engine/workspaces/prepared.ts";
import { looseWorkIn } from "../../engine/workspaces/writer.ts";
import { changedOrRenamedFiles, diffText, type ShownFile } from "../../git/changes.ts";
import { readGitFile, worktreeGitDir } from "../../git/layout.ts";
import { landedRange } from "../../git/merged.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { snapshotTree } from "../../git/snapshot.ts";
import { leftOutAmong } from "../../git/stage.ts";
import type { Store } from "../../store/store.ts";
import { namedCandidate, requireContest } from "./contest.ts";
import { openTask } from "./open-task.ts";
import { targetOf } from "./task-branch.ts";

const DIFF_BYTES = 32 * 1024 * 1024;

/** A task's change, or that of one of its candidates, uncommitted work included. With `stat` it has only the list of files. */
export async function readTaskDiff(
  context: Context,
  name: Pick<Task, "project" | "id">,
  { stat, candidate }: { stat: boolean; candidate?: string },
): Promise<{ base: string; commit: string; files: ShownFile[]; uncommitted: string[]; diff?: string }> {
  const desk = await context.desk();
  const { task, open } = await openTask(desk, { task: name }, context);
  const { repository } = open.project;

  const range = await (candidate === undefined
    ? changeRangeOf(desk, open, task)
    : candidateRangeOf(desk, open, task, candidate));
  const { commit } = range;
  const { base, head, uncommitted } = await withLooseWork(repository, range);

  const files = await changedOrRenamedFiles(repository, base, head);
  if (stat) return { base, commit, files, uncommitted };

  rememberTaskSecrets(desk, task, context.env);
  const { text, omitted } = await diffText(repository, base, head, DIFF_BYTES, { renames: true });
  if (omitted.length > 0)
    context.warn(`Too long to show: the changes to ${firstFew(omitted)}. See git diff ${base} ${head}`);
  return { base, commit, files, uncommitted, diff: mask(text) };
}

/** The two sides of a change once its worktree's loose work is in it, as far as a commit would take that. */
async function withLooseWork(
  repository: string,
  { base, commit, worktree }: Awaited<ReturnType<typeof changeRangeOf>>,
): Promise<{ base: string; head: string; uncommitted: string[] }> {
  const loose = await looseWorkIn(repository, worktree);
  if (!worktree || loose.length === 0) return { base, head: commit, uncommitted: [] };

  const leftOut = await leftOutAmong(worktree, loose, { ...(await commitBounds(worktree)), since: base });
  const uncommitted = loose.filter((path) => !leftOut.has(path));

  // In the middle of a catch-up the files hold the target's newer work too, which is not the task's.
  const merging = readGitFile(await worktreeGitDir(worktree), "MERGE_HEAD")?.split("\n")[0];
  const isCatchingUp = merging !== undefined && (await isAncestor(repository, base, merging));
  return {
    base: isCatchingUp ? merging : base,
    head: await snapshotTree(worktree, uncommitted),
    uncommitted,
  };
}

export async function candidateRangeOf(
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
