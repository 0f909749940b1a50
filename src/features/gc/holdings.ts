import { join } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { plural } from "../../base/wording.ts";
import { trunkOf } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { tryGit } from "../../git/git.ts";
import { cachesFolder } from "../../process/sandbox/caches.ts";
import { namesIn } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { bytesAt, type GcRecords, type Leftover } from "./leftovers.ts";
import { oldLogs } from "./logs.ts";
import type { ProjectScan } from "./worktrees.ts";

/** Something that takes up disk, whether or not it is left over. */
export type Holding = Omit<Leftover, "remove">;

/** The project's leftovers, then the worktrees and branches of work that is not over, all with their sizes. */
export async function projectHoldings(scan: ProjectScan, leftovers: Holding[]): Promise<Holding[]> {
  const listed = new Set(leftovers.map(({ kind, name }) => `${kind} ${name}`));
  const others = unfinishedWork(scan).filter(({ kind, name }) => !listed.has(`${kind} ${name}`));

  const holdings: Holding[] = [];
  for (const each of [...leftovers, ...others]) {
    scan.signal.throwIfAborted();
    if (each.kind === "worktree") holdings.push({ ...each, bytes: bytesAt(each.name) });
    else if (each.kind !== "branch") holdings.push(each);
    else {
      const bytes = await bytesOfBranch(scan, each.name);
      if (bytes !== undefined || leftovers.includes(each)) holdings.push({ ...each, bytes });
    }
  }
  return holdings;
}

function unfinishedWork({ desk, project, records, worktrees }: ProjectScan): Holding[] {
  const tasks = records.unfinished.filter((task) => task.project === project.project);
  const reasons = new Map<string, string>();
  const branches: Holding[] = [];

  for (const { address, role, worktree, branch, retired } of listSeats(desk, project.project).rows) {
    const task = role === "driver" ? tasks.find(({ assignee }) => assignee === address) : undefined;
    if (task) {
      reasons.set(realPath(worktree), whyUnfinished(task, records));
      branches.push({ kind: "branch", name: branch, kept: whyUnfinished(task, records) });
    } else if (role !== "reviewer" && !retired) {
      reasons.set(realPath(worktree), `${address} works there`);
    }
  }

  const [own, root] = [realPath(project.repository), realPath(project.worktree_root)];
  const linked = worktrees.slice(1).filter(({ path, missing }) => !missing && path !== own);
  const places = linked.flatMap(({ path }): Holding | [] => {
    const kept = reasons.get(path) ?? (isWithin(root, path) ? "it belongs to no finished work" : undefined);
    return kept ? { kind: "worktree", name: path, kept } : [];
  });
  return [...places, ...branches];
}

function whyUnfinished(task: TaskRow, { runs }: GcRecords): string {
  const name = taskName(task);
  if (task.discarded) return `${name} was discarded, and can be taken up again`;

  const outcome = task.run && runs.get(task.run.root)?.end?.outcome;
  if (outcome === "failed") return `${name} failed, and can be resumed or discarded`;
  if (outcome === "paused") return `${name} is paused`;
  return task.status === "review" ? `${name} has yet to land` : `${name} is unfinished`;
}

/** What Git stores for it beyond the trunk. Nothing if either branch is missing. */
async function bytesOfBranch({ project }: ProjectScan, branch: string): Promise<number | undefined> {
  const range = `refs/heads/${trunkOf(project)}..refs/heads/${branch}`;
  const args = ["rev-list", "--disk-usage", "--objects", range, "--"];
  const { status, stdout } = await tryGit(project.repository, args);
  return status === 0 ? Number(stdout) : undefined;
}

/** The logs and package caches that are not among the `leftovers`. */
export function keptFiles(
  { desk, env }: { desk: Store; env: NodeJS.ProcessEnv },
  records: GcRecords,
  leftovers: Holding[],
): Holding[] {
  const listed = new Set(leftovers.map(({ name }) => name));
  const spare = oldLogs(desk, records, Number.POSITIVE_INFINITY);
  const recent = spare.filter(({ name }) => !listed.has(name));
  const needed = bytesAt(desk.local("attempts")) + bytesAt(desk.local("proofs")) - totalBytes(spare);
  const caches = namesIn(cachesFolder(env)).map((name) => join(cachesFolder(env), name));

  const logs: Holding[] = [
    {
      kind: "logs",
      name: `of ${plural(recent.length, "run")}`,
      kept: "they are newer than --older-than",
      bytes: totalBytes(recent),
    },
    {
      kind: "logs",
      name: "of unfinished work",
      kept: "an open run or a task's proof needs them",
      bytes: needed,
    },
  ];
  return [
    ...logs.filter(({ bytes = 0 }) => bytes > 0),
    ...caches
      .filter((path) => !listed.has(path))
      .map((name): Holding => ({ kind: "cache", name, kept: "a job has used it within --older-than" })),
  ];
}

export function totalBytes(holdings: Pick<Holding, "bytes">[]): number {
  return holdings.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
}
