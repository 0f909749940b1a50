import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";

/** Resolves symbolic links as Git does, in a path whose end need not exist. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** Whether `path` is the folder or lies in it, going by their spelling alone. */
export function isWithin(folder: string, path: string): boolean {
  return (path + sep).startsWith(folder + sep);
}

/** The folder itself, then each one around it. */
export function foldersUpFrom(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersUpFrom(parent)];
}

/** For `a/b/c`: `a`, `a/b` and `a/b/c`. */
export function prefixesOf(path: string): string[] {
  return path.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));
}
