import { existsSync } from "node:fs";
import { groupBy } from "../../base/collections.ts";
import { realPath } from "../../base/paths.ts";
import { firstFew } from "../../base/wording.ts";
import { trunkOf } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { isFinished, listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { teardownOf } from "../../engine/programs/seat-teardown.ts";
import { listJobs } from "../../engine/records/job.ts";
import { saveLeftOut } from "../../engine/workspaces/left-out.ts";
import { findOccupant, worktreeLockFile } from "../../engine/workspaces/occupancy.ts";
import { loosePaths } from "../../engine/workspaces/prepared.ts";
import { gitLine } from "../../git/git.ts";
import { mergedInto } from "../../git/merged.ts";
import { branchTip, resolveCommit } from "../../git/repository.ts";
import type { Worktree } from "../../git/worktree-list.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import { everyRow } from "../../store/listing.ts";
import { isLocked, type Lock } from "../../store/lock.ts";
import { isAtRest, type Leftover, unlessLocked } from "./leftovers.ts";
import { IN_USE, obstacleIn, type ProjectScan, tearDownWorktree, withCurrentProcesses } from "./worktrees.ts";

/** The worktrees and branches of finished work, each worktree before its branch. */
export async function landedWork(scan: ProjectScan): Promise<Leftover[]> {
  const { desk, project, worktrees } = scan;
  const refs = await gitLine(project.repository, [
    "for-each-ref",
    "--format=%(refname:lstrip=2)",
    "refs/heads",
  ]);
  const existing = new Set(refs.split("\n"));
  const leftovers: Leftover[] = [];

  for (const work of finishedBranches(scan)) {
    scan.signal.throwIfAborted();
    const place = realPath(work.worktree);
    const worktree = worktrees.find(({ path }) => path === place);
    let leaving: Worktree | undefined;

    if (worktree) {
      const isLeased = isLocked(worktreeLockFile(desk, work.worktree));
      const kept = isLeased ? IN_USE : await reasonToKeepWorktree(scan, work, worktree);
      leftovers.push({
        kind: "worktree",
        name: place,
        kept,
        remove: () => removeWorktree(scan, work, worktree),
      });
      if (!kept) leaving = worktree;
    }
    if (!existing.has(work.branch)) continue;

    const user = worktrees.find((other) => other.branch === work.branch && other !== leaving);
    const kept = user ? `it is checked out at ${user.path}` : await unmerged(scan, work, "branch");
    leftovers.push({ kind: "branch", name: work.branch, kept, remove: () => removeBranch(scan, work) });
  }
  return leftovers;
}

async function reasonToKeepWorktree(
  scan: ProjectScan,
  work: WorkBranch,
  { path, missing, head }: Worktree,
): Promise<string | undefined> {
  const obstacle = await obstacleIn(scan, path);
  if (obstacle) return obstacle;
  if (missing) return unmerged(scan, work, { commit: head });

  const agent = work.seat && (await findOccupant(scan, scan.desk, { address: work.seat, worktree: path }));
  if (agent) return `${agent} is at work there`;

  const loose = await loosePaths(path);
  if (loose.length > 0) return `it holds uncommitted work (${firstFew(loose)})`;
  return unmerged(scan, work, { commit: await resolveCommit(path, "HEAD") });
}

/** Says so unless a target or the trunk, here or as last fetched, has all of it. */
async function unmerged(
  { project }: ProjectScan,
  { branch, targets, isOutdone }: WorkBranch,
  subject: "branch" | { commit: string | undefined },
): Promise<string | undefined> {
  if (isOutdone) return undefined;

  const { repository, remote = "origin" } = project;
  const commit = subject === "branch" ? await branchTip(repository, branch) : subject.commit;
  const names = [...new Set([...targets, trunkOf(project)])].filter((name) => name !== branch);
  const refs = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${remote}/${name}`]);

  const tips = await Promise.all(refs.map((ref) => resolveCommit(repository, ref)));
  const known = [...new Set(tips)].filter((tip) => tip !== undefined);
  if (commit && (await mergedInto(repository, commit, known))) return undefined;
  return `it holds commits that ${names[0]} lacks`;
}

function removeWorktree(
  scan: ProjectScan,
  work: WorkBranch,
  worktree: Worktree,
): Promise<string | undefined> {
  return whileUnclaimed(scan, work, async (lease) => {
    const kept = await reasonToKeepWorktree(withCurrentProcesses(scan), work, worktree);
    if (kept) return kept;

    const saved = existsSync(worktree.path) ? await saveLeftOut(scan.desk, worktree.path) : undefined;
    if (saved) scan.warn(saved.notice);
    return tearDownWorktree(scan, worktree.path, lease, work.teardown);
  });
}

function removeBranch(scan: ProjectScan, work: WorkBranch): Promise<string | undefined> {
  return whileUnclaimed(scan, work, async () => {
    const kept = await unmerged(scan, work, "branch");
    if (!kept) await deleteBranch(scan.project.repository, work.branch);
    return kept;
  });
}

function whileUnclaimed(
  scan: ProjectScan,
  work: WorkBranch,
  remove: (lease: Lock) => Promise<string | undefined>,
): Promise<string | undefined> {
  return unlessLocked(worktreeLockFile(scan.desk, work.worktree), IN_USE, async (lease) =>
    readSeats(scan).isClaimed(work) ? IN_USE : remove(lease),
  );
}

/** A branch that Deskmoot made for work which is over. */
interface WorkBranch {
  branch: string;
  worktree: string;
  /** Where its work was meant to go. */
  targets: string[];
  /** It is a candidate's, and the task has landed. */
  isOutdone?: boolean;
  seat?: string;
  teardown?: string[];
}

/** By the records alone. Git has yet to say whether they still exist, and whether they are merged. */
function finishedBranches(scan: ProjectScan): WorkBranch[] {
  const { desk, project, records } = scan;
  const { ofSeats, isClaimed } = readSeats(scan);
  const found = new Map(ofSeats.map((each) => [each.branch, each]));
  const inUse = new Set<string>();

  for (const { root: id, place, project: owner, task: taskId, candidate } of everyRow(listJobs(desk))) {
    if (owner !== project.project || place?.kind !== "branch") continue;

    const run = records.runs.get(id);
    const { branch, worktree, target } = place;
    if (!run || !isAtRest(desk, run)) inUse.add(branch).add(target);
    else if (candidate !== undefined) {
      // A person may pick it for as long as the task is unfinished.
      const task = records.tasks.find((each) => each.project === owner && each.id === taskId);
      const isOutdone = task?.landed !== undefined;
      if (task && isFinished(task)) found.set(branch, { branch, worktree, targets: [target], isOutdone });
    } else if (run.end?.outcome !== "failed" && !found.has(branch)) {
      found.set(branch, { branch, worktree, targets: [target] });
    }
  }
  return [...found.values()].filter((each) => !inUse.has(each.branch) && !isClaimed(each));
}

/** Reads afresh, so that a task which was assigned a moment ago counts. */
function readSeats({ desk, project }: ProjectScan): {
  ofSeats: WorkBranch[];
  /** Whether a seat still works there, or a task is still to land there. */
  isClaimed(branch: WorkBranch): boolean;
} {
  const tasks = everyRow(listTasks(desk, project.project));
  const branches = new Set([
    trunkOf(project),
    ...tasks.filter((task) => !isFinished(task)).flatMap(targetsOf),
  ]);
  const worktrees = new Set<string>();

  const bySeat = groupBy(tasks, ({ assignee }) => assignee);

  const ofSeats: WorkBranch[] = [];
  for (const { address, role, retired, branch, worktree } of everyRow(listSeats(desk, project.project))) {
    const own = bySeat.get(address) ?? [];
    if (role === "driver" && own.length > 0 && own.every(isFinished)) {
      const teardown = teardownOf(project, own);
      ofSeats.push({ branch, worktree, seat: address, teardown, targets: own.flatMap(targetsOf) });
    } else if (role !== "reviewer" && !retired) {
      // A reviewer's seat only looks into the worktree of the task's driver.
      branches.add(branch);
      worktrees.add(realPath(worktree));
    }
  }
  return {
    ofSeats,
    isClaimed: ({ branch, worktree }) => branches.has(branch) || worktrees.has(realPath(worktree)),
  };
}

function targetsOf({ landed, run, governed_base }: TaskRow): string[] {
  return [landed?.target, run?.target, governed_base?.branch].filter((name) => name !== undefined);
}
