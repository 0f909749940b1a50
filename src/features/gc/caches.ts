import { join } from "node:path";
import { listRuns } from "../../engine/records/run.ts";
import { cachesFolder } from "../../process/sandbox/caches.ts";
import { namesIn, removeTree, tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import type { Litter } from "./litter.ts";

/** The package caches of repositories in which no job has started since `cutoff`. */
export function oldCaches(desk: Store, env: NodeJS.ProcessEnv, cutoff: number): Litter[] {
  const folder = cachesFolder(env);
  return namesIn(folder).flatMap((name): Litter[] => {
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
