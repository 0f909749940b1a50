import { rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { dataFolder } from "../../desk/locate.ts";
import { isOver, readJobs, runIdOf } from "../../engine/records/job.ts";
import { listRuns } from "../../engine/records/run.ts";
import { cachesFolder } from "../../process/sandbox/caches.ts";
import { namesIn, removeTree, tryStat } from "../../store/files.ts";
import { isLocked, removeLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { filesAt, type GcRecords, isOpen, type Leftover } from "./leftovers.ts";

export const LOCK_AGE_MS = 24 * 60 * 60 * 1000;

/** The lock files of which there is one for every job or task, made before `cutoff` and held by nobody. */
export function oldLocks(desk: Store, { runs }: GcRecords, cutoff: number): Leftover[] {
  const old = (...folder: string[]): string[] =>
    filesAt(desk.local(...folder))
      .filter(({ path, mtimeMs }) => path.endsWith(".lock") && mtimeMs < cutoff)
      .map(({ path }) => path);

  // These tell who is at work, so taking one for an instant could turn a runner or a worker away.
  const ownership = [...old("runners"), ...old("locks", "claims")].filter((path) => {
    const run = runs.get(runIdOf(basename(path)));
    return run !== undefined && !isOpen(run);
  });
  const awaited = ["records", "worktrees", "seats"].flatMap((name) => old("locks", name));
  const files = [...ownership, ...awaited].filter((path) => !isLocked(path));
  if (files.length === 0) return [];

  async function remove(): Promise<undefined> {
    for (const file of files) removeLock(file);
    // One that holds a newer lock, or one in use, stays.
    for (const folder of new Set(awaited.map((file) => dirname(file))))
      unlessSystemError(() => rmdirSync(folder));
  }
  return [{ kind: "locks", name: `${files.length} unused lock files`, remove }];
}

/** The package caches of repositories in which no job has started since `cutoff`. */
export function oldCaches(desk: Store, env: NodeJS.ProcessEnv, cutoff: number): Leftover[] {
  const folder = cachesFolder(env);
  return namesIn(folder).flatMap((name): Leftover[] => {
    const path = join(folder, name);
    const isOld = (): boolean => (tryStat(path)?.mtimeMs ?? 0) <= cutoff;
    if (!isOld()) return [];

    const obstacle = (): string | undefined => {
      const going = listRuns(desk).rows.find(({ end, outside }) => !end && !outside);
      if (going) return `run ${going.id} is open`;
      return isOld() ? undefined : "a job has just used it";
    };
    const remove = async (): Promise<string | undefined> => {
      const reason = obstacle();
      if (!reason) await removeTree(path);
      return reason;
    };
    return [{ kind: "cache", name: path, kept: obstacle(), remove }];
  });
}

/** Holds a folder for each board item that a job without a repository added. Its name begins with that job's run. */
export function itemsFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "items");
}

/** The empty folders of this Desk's finished items, if they are older than `cutoff`. */
export function oldItemFolders(
  desk: Store,
  env: NodeJS.ProcessEnv,
  { runs }: GcRecords,
  cutoff: number,
): Leftover[] {
  const old = namesIn(itemsFolder(env))
    .filter((name) => runs.has(name.replace(/-\w+$/, "")))
    .map((name) => join(itemsFolder(env), name))
    .filter((path) => (tryStat(path)?.mtimeMs ?? Infinity) <= cutoff && namesIn(path).length === 0);
  if (old.length === 0) return [];

  const unfinished = [...runs.keys()].flatMap((id) => readJobs(desk, id)).filter((job) => !isOver(job));
  const inUse = unfinished.map(({ place }) => place?.kind === "folder" && place.path);
  return old
    .filter((path) => !inUse.includes(path))
    .map((path) => ({ kind: "folder", name: path, remove: async () => void rmdirSync(path) }));
}
