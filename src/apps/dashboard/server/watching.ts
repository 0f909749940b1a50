import { type FSWatcher, readdirSync, type Stats, watch } from "node:fs";

// All that fails here is left to the poll, or to the read that names the cause.

/** Undefined where the folder is missing or the system has no watcher to spare. */
export function tryWatch(
  folder: string,
  recursive: boolean,
  onEvent: (name: string) => void,
): FSWatcher | undefined {
  try {
    const watcher = watch(folder, { recursive }, (_, name) => name && onEvent(name));
    return watcher.on("error", () => watcher.close());
  } catch {
    return undefined;
  }
}

export function tryNames(folder: string): string[] | undefined {
  try {
    return readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch {
    return undefined;
  }
}

export function stampOf(stats: Stats | undefined): string {
  if (!stats) return "unreadable";
  return (stats.isDirectory() ? [stats.ino, stats.mode] : [stats.ino, stats.size, stats.ctimeMs]).join();
}
