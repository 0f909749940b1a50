import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { foldersUpFrom, realPath } from "../../base/paths.ts";
import type { Store } from "../../store/store.ts";

interface RepositoryPaths {
  repository: string;
  /** The user's checkout, which may be a linked worktree of `repository`. */
  checkout: string;
  worktrees: string;
  /** Where the project lies in the repository, if not at its top. */
  folder?: string;
}

/** A program that is about to be confined. */
export interface SandboxRequest {
  desk: Store;
  /** The runner's own environment. */
  env: NodeJS.ProcessEnv;
  project: string | undefined;
  site: RepositoryPaths | undefined;
  purpose: "agent" | "setup" | "check" | "teardown" | "hook" | "stage";
  /** Whose worktree it works in. Only a writer's changes last, and nothing of a writer may reach a check. */
  side: "writer" | "check" | "reader";
  /** Its worktree, or its folder where it has none. */
  worktree: string;
  /** Set if `worktree` is a folder of the user's own, with what the job may do there. */
  usersFolder?: "read" | "write";
  /** Branches whose names begin with this are kept from it, except the one that it works on. */
  unseenBranches?: string;
  /** Records of the Desk that are kept from it. */
  unseenRecords?: string[];
  /** The folder of its process, with its input and output. */
  folder: string;
}

/**
 * What a confined program may do with a path and all beneath it. The deepest rule holds, and of two for one path
 * the later. A `private` folder is empty and writable, and goes with the program.
 */
export interface PathRule {
  path: string;
  access: "write" | "read" | "hidden" | "private";
  /** What appears at `path` in place of what is there. Only Linux can do this. */
  from?: string;
}

/** One part of a confinement. Everything that no rule covers is read-only. */
export interface SandboxAccess {
  rules?: PathRule[];
  /** Added to the program's environment. */
  env?: Record<string, string>;
  /** Puts something around the whole sandbox, and so outside it. */
  wrap?(sandbox: Started): Started;
}

export interface Started {
  argv: string[];
  env: Record<string, string>;
}

export function rulesFor(access: PathRule["access"], paths: string[]): PathRule[] {
  return paths.map((path) => ({ path, access }));
}

/** A symbolic link that a cover would take away. */
export interface CoveredLink {
  path: string;
  target: string;
}

/** The rule that holds for a real path. */
export function ruleAt(rules: PathRule[], path: string): PathRule | undefined {
  const above = foldersUpFrom(path);
  return rules.findLast((rule) => above.includes(rule.path));
}

export function isCover(rule: PathRule | undefined): boolean {
  return rule?.access === "hidden" || rule?.access === "private";
}

/** One rule for each real path, the shallowest first, without those that would change nothing. */
export function layOut(given: PathRule[]): PathRule[] {
  const real = given.map((rule) => ({ ...rule, path: realPath(resolve(rule.path)) }));
  const byDepth = [...new Map(real.map((rule) => [rule.path, rule])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );

  const laid: PathRule[] = [];
  for (const rule of byDepth) {
    const around = ruleAt(laid, rule.path);
    if (!hasEffect(rule, around)) continue;
    if (around?.access === "write" && !around.from) laid.push(...foldersBetween(around.path, rule.path));
    laid.push(rule);
  }
  return laid;
}

function hasEffect({ path, access, from }: PathRule, around: PathRule | undefined): boolean {
  if (access === "hidden") return around?.access !== "hidden" && existsSync(path);
  // Seatbelt needs no mount point, so there a lock file that is yet to be made can be granted.
  if (access === "write" && process.platform === "darwin") return true;
  if (access !== "private" && !existsSync(from ?? path)) return false;
  // A mount point can be made only in a folder of our own.
  return existsSync(path) || isCover(around) || around?.from !== undefined;
}

/** A path with a rule of its own cannot be renamed. Else a job could move a guarded place away from its rule. */
function foldersBetween(outer: string, inner: string): PathRule[] {
  const folders = foldersUpFrom(dirname(inner)).filter((folder) => folder.length > outer.length);
  return folders.reverse().map((path) => ({ path, access: "write" }));
}

/** The links by which the given rules reach their places, where these lie under a cover. */
export function coveredLinks(given: PathRule[], laid: PathRule[]): CoveredLink[] {
  const shown = given.filter((rule) => !isCover(rule) && existsSync(rule.path));
  const links = shown.flatMap(({ path }) => linksOnTheWay(resolve(path)));
  const covered = links.filter(({ path }) => isCover(ruleAt(laid, path)));
  return [...new Map(covered.map((link) => [link.path, link])).values()];
}

function linksOnTheWay(path: string): CoveredLink[] {
  if (realPath(path) === path) return [];

  return foldersUpFrom(path).flatMap((step) => {
    if (!lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink()) return [];
    const folder = realPath(dirname(step));
    const target = resolve(folder, readlinkSync(step));
    return [{ path: join(folder, basename(step)), target }, ...linksOnTheWay(target)];
  });
}
