import { accessSync, constants, existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { unlessSystemError } from "./refusal.ts";

/** Resolves symbolic links as Git does, in a path whose end need not exist, or is being removed just now. */
export function realPath(path: string): string {
  // The look comes first only because an error costs more.
  const real = existsSync(path) ? unlessSystemError(() => realpathSync.native(path)) : undefined;
  return real ?? join(realPath(dirname(path)), basename(path));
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

/** Whether a folder, which need not exist yet, lies in the worktree once symbolic links are followed. */
export function staysInside(worktree: string, folder: string): boolean {
  const nearest = foldersUpFrom(folder).find((each) => lstatSync(each, { throwIfNoEntry: false })) ?? folder;
  return existsSync(nearest) && isWithin(realpathSync(worktree), realpathSync(nearest));
}

/** For `a/b/c`: `a`, `a/b` and `a/b/c`. */
export function prefixesOf(path: string): string[] {
  return path.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));
}

/** Every folder that holds one of these relative paths, at any depth. The top is `.`. */
export function foldersHolding(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  }
  return folders;
}

/** The full path of a program, named by a path or found on `PATH`. */
export function findProgram(executable: string, env: NodeJS.ProcessEnv): string | undefined {
  if (executable.startsWith("~/") && env.HOME) return findProgram(join(env.HOME, executable.slice(2)), env);
  if (executable.includes("/")) return [resolve(executable)].find(isProgram);

  // A relative entry of PATH would let whatever repository we stand in supply the agent.
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, executable)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
