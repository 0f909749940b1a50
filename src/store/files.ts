import type { Stats } from "node:fs";
import { readdirSync, readFileSync, rmdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemCode, unlessSystemError } from "./refusal.ts";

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
