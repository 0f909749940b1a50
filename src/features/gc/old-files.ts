import { renameSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { randomHex } from "../../base/names.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { dataFolder } from "../../desk/locate.ts";
import { taskName } from "../../desk/tasks/task.ts";
import type { Attachment } from "../../engine/records/agent-job.ts";
import { isOver, listJobs, readJobs, runIdOf } from "../../engine/records/job.ts";
import { listRuns } from "../../engine/records/run.ts";
import { cachesFolder } from "../../process/sandbox/caches.ts";
import { isAlive } from "../../process/table.ts";
import { namesIn, removeTree, tryStat } from "../../store/files.ts";
import { isLocked, removeLock } from "../../store/lock.ts";
import { listScratch } from "../../store/scratch.ts";
import type { Store } from "../../store/store.ts";
import { bytesAt, filesAt, type GcRecords, isOpen, type Leftover } from "./leftovers.ts";

export const LOCK_AGE_MS = 24 * 60 * 60 * 1000;
const RECENTLY_USED = "it was used within --older-than";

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

/** What killed commands left in the system's temporary folder. */
export function oldScratch(): Leftover[] {
  const abandoned = listScratch().filter(({ pid }) => !isAlive(pid));
  return abandoned.map(({ path }) => ({
    kind: "folder",
    name: path,
    remove: () => removeTree(path).then(() => undefined),
  }));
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
      if (reason) return reason;

      // Else a run could take an idle checkout from it, and the deletion would go on in that run's worktree.
      const doomed = join(folder, `dropped-${randomHex(8)}`);
      unlessSystemError(() => renameSync(path, doomed));
      await removeTree(doomed);
      return tryStat(path) && isOld() ? "it cannot be moved" : undefined;
    };
    return [{ kind: "cache", name: path, kept: obstacle(), remove }];
  });
}

/** Every attached file. One stays while its task is unfinished, or was given or last used after `cutoff`. */
export function attachedFiles(desk: Store, records: GcRecords, cutoff: number): Leftover[] {
  const folders = namesIn(desk.local("attachments")).map((name) => desk.local("attachments", name));
  if (folders.length === 0) return [];

  const reasons = attachmentsInUse(desk, records, cutoff);
  return folders.map((folder) => {
    const isNew = (): boolean => (tryStat(folder)?.mtimeMs ?? 0) > cutoff;
    const doubt = records.hasUnreadableTask ? "a task cannot be read" : undefined;
    return {
      kind: "attachment",
      name: join(folder, namesIn(folder)[0] ?? ""),
      bytes: bytesAt(folder),
      kept: reasons.get(folder) ?? (isNew() ? RECENTLY_USED : doubt),
      remove: async () => (isNew() ? RECENTLY_USED : void (await removeTree(folder))),
    };
  });
}

/** Why each folder of attachments is needed. */
function attachmentsInUse(desk: Store, { runs, unfinished }: GcRecords, cutoff: number): Map<string, string> {
  const reasons = new Map<string, string>();
  const keep = (attachments: Attachment[] = [], reason: string): void => {
    for (const { path } of attachments) reasons.set(dirname(desk.path(path)), reason);
  };

  for (const run of runs.values()) {
    if (!isOpen(run) && Date.parse(run.ended_at ?? "") <= cutoff) continue;
    const reason = isOpen(run) ? `run ${run.id} is open` : RECENTLY_USED;
    for (const job of listJobs(desk, run.id).rows) if ("attachments" in job) keep(job.attachments, reason);
  }
  for (const task of unfinished) keep(task.attachments, `${taskName(task)} is unfinished`);
  return reasons;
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
