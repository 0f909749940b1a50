import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isWithin, prefixesOf, realPath } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import type { CacheLinks } from "../../ecosystems/ecosystem.ts";
import { tryStat } from "../../store/files.ts";

// Jobs write in these folders, and we work there from outside the sandbox. So no link in them is followed.

/** Makes `path` a real folder beneath `root`, in place of whatever a job left on the way. */
export function ensureFolder(root: string, path: string): string {
  for (const folder of prefixesOf(path).map((each) => join(root, each))) {
    const stats = tryStat(folder, lstatSync);
    if (stats?.isDirectory()) continue;
    if (stats) rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
  }
  return join(root, path);
}

/** `caches` are the real paths of the folders that jobs write, and `to` lies in one. What is there already stays. */
export function linkEntries({ from, to, entries, only }: CacheLinks, caches: string[]): void {
  const root = caches.find((each) => isWithin(each, to));
  if (!root) throw new Error(`${to} lies in no cache.`);
  const find = (folder: string): string[] =>
    existsSync(folder) && (!caches.some((each) => isWithin(each, folder)) || realPath(folder) === folder)
      ? entries.flatMap((pattern) => matches(folder, pattern.split("/")))
      : [];

  const present = new Set<string>();
  for (const path of find(to)) {
    // The user may have removed a toolchain, and its link would be in the way of a new install.
    if (existsSync(path)) present.add(path);
    else unlessSystemError(() => rmSync(path));
  }

  for (const source of find(from)) {
    const link = join(to, relative(from, source));
    if (present.has(link) || only?.has(basename(link)) === false) continue;
    // Another job may have been quicker. Without the link, the tool downloads what it needs.
    unlessSystemError(() =>
      symlinkSync(source, join(ensureFolder(root, relative(root, dirname(link))), basename(link))),
    );
  }
}

function matches(folder: string, [pattern, ...deeper]: string[]): string[] {
  return (unlessSystemError(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter(({ name }) => name === pattern || (pattern === "*" && !name.startsWith(".")))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (deeper.length === 0) return [path];
      return entry.isDirectory() ? matches(path, deeper) : [];
    });
}
