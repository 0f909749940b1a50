import { rmdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { isLocked, removeLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { filesAt, type Litter } from "./litter.ts";
import { isOpen, type Records } from "./records.ts";

export const LOCK_AGE_MS = 24 * 60 * 60 * 1000;

/** The lock files of which there is one for every job or task, made before `cutoff` and held by nobody. */
export function oldLocks(desk: Store, { runs }: Records, cutoff: number): Litter[] {
  const old = (...folder: string[]): string[] =>
    filesAt(desk.local(...folder))
      .filter(({ path, mtimeMs }) => path.endsWith(".lock") && mtimeMs < cutoff)
      .map(({ path }) => path);

  // These tell who is at work, so taking one for an instant could turn a runner or a worker away.
  const telling = [...old("runners"), ...old("locks", "claims")].filter((path) => {
    const run = runs.get(runIdOf(basename(path)));
    return run !== undefined && !isOpen(run);
  });
  const awaited = ["records", "worktrees", "seats"].flatMap((name) => old("locks", name));
  const files = [...telling, ...awaited].filter((path) => !isLocked(path));
  if (files.length === 0) return [];

  async function remove(): Promise<undefined> {
    for (const file of files) removeLock(file);
    // One that holds a newer lock, or one in use, stays.
    for (const folder of new Set(awaited.map((file) => dirname(file))))
      unlessSystemError(() => rmdirSync(folder));
  }
  return [{ kind: "locks", name: `${files.length} unused lock files`, remove }];
}
