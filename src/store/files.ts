import type { Dirent, Stats } from "node:fs";
import { chmodSync, lstatSync, readdirSync, readFileSync, rmdirSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { systemCode, unlessSystemError } from "../base/refusal.ts";

/** Undefined for whatever reason. */
export function tryStat(path: string, stat = statSync): Stats | undefined {
  return unlessSystemError(() => stat(path, { throwIfNoEntry: false }));
}

/** For a file that may be missing or unreadable. */
export function tryRead(file: string): string | undefined {
  return unlessSystemError(() => readFileSync(file, "utf8"));
}

export function isMissing(error: unknown): boolean {
  return systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR";
}

export function readIfThere(file: string): string | undefined {
  return unlessMissing(() => readFileSync(file, "utf8"));
}

/** A folder that is not there holds nothing. */
export function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}

export function entriesIn(folder: string): Dirent[] {
  return unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Removes the folders of `file` that hold nothing, up to `top`. Gives the innermost that stays. */
export function removeEmptyFolders(top: string, file: string): string {
  let folder = dirname(file);
  try {
    for (; folder !== "."; folder = dirname(folder)) rmdirSync(join(top, folder));
  } catch {
    // It holds something else.
  }
  return join(top, folder);
}

/** Node.js would take 4 kB of memory for each file of a checkout or its packages. */
const MOST_REMOVED_IN_PROCESS = 50;

/** Removes a file, or a folder with all in it, read-only folders too. It follows no link, and none need be there. */
export async function removeTree(path: string): Promise<void> {
  if (holdsMoreThan(MOST_REMOVED_IN_PROCESS, path)) {
    const { execFile } = process.getBuiltinModule("node:child_process");
    // What `rm` leaves, such as a read-only folder, is removed or named below.
    await new Promise((resolve) =>
      execFile("rm", ["-rf", "--", path], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } }, resolve),
    );
  }

  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });
  try {
    await remove();
  } catch (error) {
    if (systemCode(error) !== "EACCES" && systemCode(error) !== "EPERM") throw error;
    openFolders(path);
    await remove();
  }
}

function holdsMoreThan(most: number, path: string): boolean {
  const folders = tryStat(path, lstatSync)?.isDirectory() ? [path] : [];
  let count = 0;
  for (const folder of folders) {
    for (const entry of unlessSystemError(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (++count > most) return true;
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
    }
  }
  return false;
}

/** Files keep their modes: these do not hinder removal, and a hard link shares them with a package cache. */
function openFolders(path: string): void {
  const stats = tryStat(path, lstatSync);
  if (!stats?.isDirectory()) return;
  // One that belongs to another user stays shut, and the removal names it.
  unlessSystemError(() => {
    if ((stats.mode & 0o700) !== 0o700) chmodSync(path, stats.mode | 0o700);
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.isDirectory()) openFolders(join(path, entry.name));
    }
  });
}
