import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { slotLockFile } from "../../engine/limits.ts";
import { runSeatTeardown, teardownOf } from "../../engine/programs/seat-teardown.ts";
import { findOrphans } from "../../engine/projects/clones.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { readJobs, runIdOf } from "../../engine/records/job.ts";
import { findRun, runLockFile } from "../../engine/records/run.ts";
import type { Registry } from "../../engine/registry.ts";
import { hasLiveProcess } from "../../engine/runs/control.ts";
import { cleanTreesFolder } from "../../engine/workspaces/clean-tree.ts";
import { holdsCopies, restoreCopies, withdrawCopies } from "../../engine/workspaces/idle-copies.ts";
import { worktreeLockFile } from "../../engine/workspaces/occupancy.ts";
import { loosePaths } from "../../engine/workspaces/prepared.ts";
import { readGitFile } from "../../git/layout.ts";
import { isOrphan, isUnfinished, registrationAt } from "../../git/registrations.ts";
import type { Worktree } from "../../git/worktree-list.ts";
import { clearThrowaway, removeWorktree } from "../../git/worktrees.ts";
import { type LocatedProcess, locateProcesses } from "../../process/table.ts";
import { isLocked, type Lock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { type GcRecords, isAtRest, type Leftover, unlessLocked, whileAtRest } from "./leftovers.ts";

export const IN_USE = "it is in use";

/** One project, as `gc` found it. */
export interface ProjectScan extends OpenProject {
  desk: Store;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  warn(text: string): void;
  registry: Registry;
  records: GcRecords;
  /** With the main one. */
  worktrees: Worktree[];
  processes: LocatedProcess[];
}

/** What keeps any worktree, whatever it was made for. `path` is a real path. */
export async function obstacleIn(scan: ProjectScan, path: string): Promise<string | undefined> {
  const registration = await registrationAt(scan.project.repository, path);
  if (!registration) return "it is no linked worktree";
  if (readGitFile(registration.gitDir, "locked") !== undefined && !isUnfinished(registration)) {
    return "it is locked with git worktree lock";
  }

  const busy = processIn(scan, path);
  if (busy) return busy;

  // Git's status is silent about a checkout in an ignored folder.
  const others = [realPath(scan.desk.root), ...scan.worktrees.map((worktree) => worktree.path)];
  const inner = others.find((other) => other !== path && isWithin(path, other) && existsSync(other));
  return inner && `${inner} lies inside it`;
}

function processIn({ processes }: ProjectScan, path: string): string | undefined {
  const found = processes.find(({ cwd }) => isWithin(path, cwd));
  return found && `process ${found.pid} is at work there`;
}

/** The same scan with the processes of this moment. */
export function withCurrentProcesses(scan: ProjectScan): ProjectScan {
  return { ...scan, processes: locateProcesses() };
}

/** Runs `teardown` in a worktree whose lease the caller holds, and removes it. */
export async function tearDownWorktree(
  scan: ProjectScan,
  worktree: string,
  lease: Lock,
  teardown = teardownOf(scan.project),
): Promise<undefined> {
  const { desk, project, env, signal, warn, repository } = scan;
  if (existsSync(worktree)) {
    await restoreCopies(worktree);
    await runSeatTeardown(
      { desk, project, env, signal, warn, seat: { worktree }, holds: [lease] },
      repository,
      teardown,
    );
  }
  await removeWorktree(scan.project.repository, worktree);
}

interface Throwaway {
  path: string;
  missing: boolean;
  lockFile: string;
  /** The job that it was made for. */
  job?: string;
  /** Nothing was set up in it, and nothing should have been written. */
  isReaders?: boolean;
}

/** The worktrees of single jobs that a kill left behind. */
export async function idleThrowaways(scan: ProjectScan): Promise<Leftover[]> {
  const leftovers: Leftover[] = [];
  for (const throwaway of findThrowaways(scan)) {
    const kept = isLocked(throwaway.lockFile) ? IN_USE : await reasonToKeepThrowaway(scan, throwaway);
    leftovers.push({
      kind: "worktree",
      name: throwaway.path,
      kept,
      remove: () => removeThrowaway(scan, throwaway),
    });
  }
  return leftovers;
}

function findThrowaways({ desk, env, project, records, worktrees }: ProjectScan): Throwaway[] {
  const { repository, worktree_root } = project;
  const clean = cleanTreesFolder(env, { repository, checkout: repository, worktrees: worktree_root });
  const folders = [worktree_root, clean].map(realPath);

  return worktrees.flatMap(({ path, missing }): Throwaway | [] => {
    const name = basename(path);
    if (!folders.includes(dirname(path))) return [];

    // Release 0.1.0 kept a worktree for each check that could run at once.
    const slot = /^\.check-\w+-(\d+)$/.exec(name)?.[1];
    if (slot) return { path, missing, lockFile: slotLockFile(env, "check", Number(slot)) };

    // One whose run is not ours belongs to another Desk.
    const [, purpose, job] = /^\.(review|run)-(.+)$/.exec(name) ?? [];
    if (job === undefined || !records.runs.has(runIdOf(job))) return [];
    return { path, missing, job, isReaders: purpose === "review", lockFile: worktreeLockFile(desk, path) };
  });
}

async function reasonToKeepThrowaway(scan: ProjectScan, throwaway: Throwaway): Promise<string | undefined> {
  const run = throwaway.job && scan.records.runs.get(runIdOf(throwaway.job));
  if (run && !isAtRest(scan.desk, run)) return `run ${run.id} is open`;
  return obstacleTo(scan, throwaway);
}

async function obstacleTo(scan: ProjectScan, throwaway: Throwaway): Promise<string | undefined> {
  const { path, missing, job, isReaders } = throwaway;
  if (job && hasLiveProcess(scan.desk, job)) return IN_USE;

  const obstacle = await obstacleIn(scan, path);
  if (obstacle || missing || !isReaders) return obstacle;
  return (await loosePaths(path)).length > 0 ? "it holds uncommitted work" : undefined;
}

function removeThrowaway(scan: ProjectScan, throwaway: Throwaway): Promise<string | undefined> {
  const { path, lockFile, job, isReaders } = throwaway;
  return unlessLocked(lockFile, IN_USE, (lease) => {
    const remove = async (): Promise<string | undefined> =>
      (await obstacleTo(withCurrentProcesses(scan), throwaway)) ??
      tearDownWorktree(scan, path, lease, isReaders ? [] : undefined);
    return job ? whileAtRest(scan.desk, runIdOf(job), remove) : remove();
  });
}

/** Whether a worktree was made for one check, review or command, and so holds nobody's work. */
export function isThrowaway(path: string): boolean {
  return /^\.(check|review|run)-/.test(basename(path));
}

/** The folders that an earlier clone of the repository left. */
export async function orphanedWorktrees(scan: ProjectScan): Promise<Leftover[]> {
  const orphans = (await findOrphans(scan.project)).filter(({ canRelink }) => !canRelink);
  return orphans.map(({ path }) => ({
    kind: "worktree",
    name: path,
    kept: reasonToKeepOrphan(scan, path),
    async remove() {
      if (!isOrphan(path)) return "a run has taken its place";
      const reason = reasonToKeepOrphan(withCurrentProcesses(scan), path);
      if (!reason) await clearThrowaway(scan.project.repository, path);
      return reason;
    },
  }));
}

function reasonToKeepOrphan(scan: ProjectScan, path: string): string | undefined {
  if (!isThrowaway(path)) return "it belonged to an earlier clone, and may hold the only copy of its work";
  return processIn(scan, path);
}

/** The copied files that a killed run left in a worktree that stays. `leaving` is what the sweep takes anyway. */
export async function lingeringCopies(
  { desk, project, records, worktrees }: ProjectScan,
  leaving: Leftover[],
): Promise<Leftover[]> {
  const holders = new Set<string>();
  for (const { path } of worktrees.slice(1)) {
    const stays = !leaving.some(({ name, kept }) => name === path && !kept);
    if (stays && (await holdsCopies(path))) holders.add(path);
  }

  const leftovers: Leftover[] = [];
  for (const { id, project: own = project.project } of [...records.runs.values()].toReversed()) {
    const site = holders.size > 0 && own === project.project ? findRun(desk, id)?.site : undefined;
    if (!site || site.copy.length === 0) continue;

    for (const job of readJobs(desk, id)) {
      const name = job.place?.kind === "branch" ? realPath(job.place.worktree) : "";
      if (!holders.delete(name) || isLocked(runLockFile(desk, id))) continue;
      leftovers.push({ kind: "copies", name, remove: () => withdrawCopies(desk, site, job) });
    }
  }
  return leftovers;
}
