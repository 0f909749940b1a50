import { existsSync } from "node:fs";
import { realPath } from "../../base/paths.ts";
import { firstFew } from "../../base/wording.ts";
import { trunkOf } from "../../desk/projects/project.ts";
import { findOccupant } from "../../engine/runs/vacancy.ts";
import { worktreeLockFile } from "../../engine/workspaces/lease.ts";
import { saveLeftOut } from "../../engine/workspaces/left-out.ts";
import { loosePaths } from "../../engine/workspaces/writer.ts";
import { gitLine } from "../../git/git.ts";
import { mergedInto } from "../../git/merged.ts";
import { branchTip, resolveCommit } from "../../git/repository.ts";
import type { Worktree } from "../../git/worktree-list.ts";
import { deleteBranch } from "../../git/worktrees.ts";
import { isLocked, type Lock, tryLock } from "../../store/lock.ts";
import { finishedBranches, readSeats, type WorkBranch } from "./branches.ts";
import { dismantle, type Grounds, obstacleIn, revisited } from "./grounds.ts";
import type { Litter } from "./litter.ts";

const IN_USE = "it is in use";

/** The worktrees and branches of finished work, each worktree before its branch. */
export async function landedWork(grounds: Grounds): Promise<Litter[]> {
  const { desk, project, worktrees } = grounds;
  const refs = await gitLine(project.repository, [
    "for-each-ref",
    "--format=%(refname:lstrip=2)",
    "refs/heads",
  ]);
  const existing = new Set(refs.split("\n"));
  const litter: Litter[] = [];

  for (const work of finishedBranches(grounds)) {
    grounds.signal.throwIfAborted();
    const place = realPath(work.worktree);
    const worktree = worktrees.find(({ path }) => path === place);
    let leaving: Worktree | undefined;

    if (worktree) {
      const isLeased = isLocked(worktreeLockFile(desk, work.worktree));
      const kept = isLeased ? IN_USE : await reasonToKeepWorktree(grounds, work, worktree);
      litter.push({
        kind: "worktree",
        name: place,
        kept,
        remove: () => removeWorktree(grounds, work, worktree),
      });
      if (!kept) leaving = worktree;
    }
    if (!existing.has(work.branch)) continue;

    const user = worktrees.find((other) => other.branch === work.branch && other !== leaving);
    const kept = user ? `it is checked out at ${user.path}` : await unmerged(grounds, work, "branch");
    litter.push({ kind: "branch", name: work.branch, kept, remove: () => removeBranch(grounds, work) });
  }
  return litter;
}

async function reasonToKeepWorktree(
  grounds: Grounds,
  work: WorkBranch,
  { path, missing, head }: Worktree,
): Promise<string | undefined> {
  const obstacle = await obstacleIn(grounds, path);
  if (obstacle) return obstacle;
  if (missing) return unmerged(grounds, work, { commit: head });

  const agent =
    work.seat && (await findOccupant(grounds, grounds.desk, { address: work.seat, worktree: path }));
  if (agent) return `${agent} is at work there`;

  const loose = await loosePaths(path);
  if (loose.length > 0) return `it holds uncommitted work (${firstFew(loose)})`;
  return unmerged(grounds, work, { commit: await resolveCommit(path, "HEAD") });
}

/** Says so unless a target or the trunk, here or as last fetched, has all of it. */
async function unmerged(
  { project }: Grounds,
  { branch, targets }: WorkBranch,
  subject: "branch" | { commit: string | undefined },
): Promise<string | undefined> {
  const { repository, remote = "origin" } = project;
  const commit = subject === "branch" ? await branchTip(repository, branch) : subject.commit;
  const names = [...new Set([...targets, trunkOf(project)])].filter((name) => name !== branch);
  const refs = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${remote}/${name}`]);

  const tips = await Promise.all(refs.map((ref) => resolveCommit(repository, ref)));
  const known = [...new Set(tips)].filter((tip) => tip !== undefined);
  if (commit && (await mergedInto(repository, commit, known))) return undefined;
  return `it holds commits that ${names[0]} lacks`;
}

function removeWorktree(grounds: Grounds, work: WorkBranch, worktree: Worktree): Promise<string | undefined> {
  return whileUnclaimed(grounds, work, async (lease) => {
    const kept = await reasonToKeepWorktree(revisited(grounds), work, worktree);
    if (kept) return kept;

    const saved = existsSync(worktree.path) ? await saveLeftOut(grounds.desk, worktree.path) : undefined;
    if (saved) grounds.warn(saved.notice);
    return dismantle(grounds, worktree.path, lease, work.teardown);
  });
}

function removeBranch(grounds: Grounds, work: WorkBranch): Promise<string | undefined> {
  return whileUnclaimed(grounds, work, async () => {
    const kept = await unmerged(grounds, work, "branch");
    if (!kept) await deleteBranch(grounds.project.repository, work.branch);
    return kept;
  });
}

async function whileUnclaimed(
  grounds: Grounds,
  work: WorkBranch,
  remove: (lease: Lock) => Promise<string | undefined>,
): Promise<string | undefined> {
  const lease = tryLock(worktreeLockFile(grounds.desk, work.worktree));
  try {
    return !lease || readSeats(grounds).isClaimed(work) ? IN_USE : await remove(lease);
  } finally {
    lease?.release();
  }
}
