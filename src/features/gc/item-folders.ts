import { rmdirSync } from "node:fs";
import { join } from "node:path";
import { dataFolder } from "../../desk/locate.ts";
import { isOver, readJobs } from "../../engine/records/job.ts";
import { namesIn, tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import type { Litter } from "./litter.ts";
import type { Records } from "./records.ts";

/** Holds a folder for each board item that a job without a repository added. Its name begins with that job's run. */
export function itemsFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "items");
}

/** The empty folders of this Desk's finished items, if they are older than `cutoff`. */
export function oldItemFolders(
  desk: Store,
  env: NodeJS.ProcessEnv,
  { runs }: Records,
  cutoff: number,
): Litter[] {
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
