import { closeSync, lstatSync, lutimesSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { listAttrsSync } from "fs-native-extensions";
import { foldersHolding } from "../base/paths.ts";
import { removeTree, tryStat } from "../store/files.ts";
import type { Lock } from "../store/lock.ts";
import { git } from "./git.ts";
import type { CommitFile } from "./repository.ts";
import { GITLINK_MODE } from "./submodules.ts";

// Making a used checkout the same as a new one. `git clean` and `git reset` are not enough: they leave pipes, inner
// `.git` folders and odd modes, and can miss an edit that kept a file's size and time.

/** For each call that writes the index of a new checkout. */
export const CHECKOUT_SETTINGS = [
  // A sparse checkout is the user's view; agents and checks need every file.
  "core.sparseCheckout=false",
  // The index must stand alone, and be compared with the files in every way.
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.checkStat=default",
  "core.trustCtime=true",
];

/** How a checkout was when it was whole. */
export interface Seal {
  /** The system stamps every change to a file with a `ctime` from this on, and no program can set that back. */
  time: number;
  /** What `describeFolder` gave for each of its folders. */
  folder: string;
}

export function describeFolder(path: string): string {
  const { mode, uid, gid } = lstatSync(path);
  const fd = openSync(path, "r");
  try {
    return JSON.stringify([mode, uid, gid, listAttrsSync(fd).sort()]);
  } finally {
    closeSync(fd);
  }
}

/**
 * Deletes all that is not one of `files`, except the `.git` at the top, and gives those that are left. With a seal,
 * it also deletes whatever was touched since. It follows no link.
 */
export async function scrub(top: string, files: CommitFile[], seal?: Seal): Promise<Set<string>> {
  const wanted = new Set(files.filter(({ mode }) => mode !== GITLINK_MODE).map(({ path }) => path));
  const folders = foldersHolding(wanted);

  const isTouched = (file: string): boolean => seal !== undefined && lstatSync(file).ctimeMs >= seal.time;
  const isAsMade = (folder: string): boolean =>
    !isTouched(folder) || (isOpen(folder) && describeFolder(folder) === seal?.folder);
  if (!isAsMade(top)) throw new Error(`The folder ${top} is no longer as it was made.`);

  const left = new Set<string>();
  const prefixes = [""];
  for (const prefix of prefixes) {
    for (const entry of readdirSync(`${top}/${prefix}`, { withFileTypes: true })) {
      const path = prefix + entry.name;
      const file = `${top}/${path}`;
      if (path === ".git") continue;
      if (entry.name.includes("\uFFFD")) throw new Error(`The name of ${file} is not UTF-8.`);

      if (entry.isDirectory()) {
        if (folders.has(path) && isAsMade(file)) prefixes.push(`${path}/`);
        else await removeTree(file);
      } else if (wanted.has(path) && !isTouched(file)) left.add(path);
      else rmSync(file);
    }
  }
  return left;
}

function isOpen(folder: string): boolean {
  return (lstatSync(folder).mode & 0o700) === 0o700;
}

/**
 * In a clone, no file is newer than one whose path comes later. A file that was written after the rest gets the
 * time of its neighbour, or `make` would rebuild a committed output that it leaves alone in a clone.
 */
export async function orderTimes(
  worktree: string,
  files: CommitFile[],
  { isRewritten, lock }: { isRewritten(path: string): boolean; lock: Lock },
): Promise<void> {
  const paths = files.filter(({ mode }) => mode !== GITLINK_MODE).map(({ path }) => path);
  const kept = paths.filter((path) => !isRewritten(path));
  if (kept.length === 0 || kept.length === paths.length) return;

  const times = new Map<string, number>();
  const timeOf = (path: string): number =>
    times.get(path) ?? Math.floor(tryStat(join(worktree, path), lstatSync)?.mtimeMs ?? 0);
  // Node.js cannot set a time to the nanosecond, so the files of one tick of the clock are set together.
  const spread = (time: number, from: number, step: number): void => {
    for (let at = from, path = kept[at]; path && !times.has(path) && timeOf(path) === time; path = kept[at]) {
      times.set(path, time);
      at += step;
    }
  };

  let passed = 0;
  for (const path of paths) {
    if (path === kept[passed]) passed++;
    else {
      const before = Math.max(0, passed - 1);
      const time = timeOf(kept[before] ?? "");
      times.set(path, time);
      spread(time, before, -1);
      spread(time, before + 1, 1);
    }
  }
  for (const [path, time] of times)
    lutimesSync(join(worktree, path), (time + 0.5) / 1000, (time + 0.5) / 1000);
  await git(worktree, ["update-index", "-q", "--refresh"], { lock, config: CHECKOUT_SETTINGS });
}
