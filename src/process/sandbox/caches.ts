import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { isWithin, prefixesOf, realPath } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { dataFolder } from "../../desk/locate.ts";
import type { CacheFolders, CacheLinks } from "../../ecosystems/ecosystem.ts";
import { projectFilesOnDisk } from "../../ecosystems/project-files.ts";
import { pythonReadPaths, pythonWritePaths } from "../../ecosystems/python-environment.ts";
import { cachePlans } from "../../ecosystems/table.ts";
import type { IdleCheckouts } from "../../git/idle-checkouts.ts";
import { gitDirAt, readGitFile } from "../../git/layout.ts";
import { tryStat } from "../../store/files.ts";
import { locateProcesses } from "../table.ts";
import { type PathRule, rulesFor, type SandboxAccess, type SandboxRequest } from "./rules.ts";

/** In a worktree's Git folder: where the dependencies that it was given were built. */
export const PREBUILT_NOTE = "deskmoot-prebuilt";

type CacheOwner = Pick<SandboxRequest, "env" | "site">;

/** Holds a folder for each repository, and in that one for each side. */
export function cachesFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "caches");
}

/** Points every tool at Deskmoot's own caches, and opens those and the worktree's Python. */
export async function cacheAccess(confinee: SandboxRequest): Promise<SandboxAccess> {
  const { env, site, side, worktree } = confinee;
  const root = repositoryCaches(confinee);
  const gitDir = ownGitDir(worktree);
  const folders = foldersOf(confinee, root, gitDir);
  const { own, installs, downloads, shared, prebuilt } = folders;

  const projects = [...new Set(["", site?.folder ?? ""])].map((each) => projectFilesOnDisk(worktree, each));
  const plans = await cachePlans(folders, projects, env);
  const writable = [...new Set([own, downloads, shared])];
  for (const links of plans.flatMap((plan) => plan.links ?? [])) linkEntries(links, [...writable, installs]);

  const mounts = plans.flatMap((plan) => plan.unshared ?? []).flatMap((path) => unshared(path, folders));
  const variables = plans.flatMap((plan) => Object.entries(plan.env));
  const checkouts = site ? [site.repository, site.checkout] : [];
  const pythons = gitDir ? pythonReadPaths(worktree).filter((path) => !checkouts.includes(path)) : [];
  return {
    rules: [
      ...rulesFor("read", [installs, ...pythons, ...(prebuilt ? [prebuilt] : [])]),
      ...rulesFor("write", [...writable, ...(gitDir ? pythonWritePaths(worktree) : [])]),
      ...mounts,
    ],
    env: {
      // A tool that we do not know may keep the results of tests there.
      XDG_CACHE_HOME: ensureFolder(side === "writer" ? shared : own, "xdg"),
      ...Object.fromEntries(variables.flatMap((each) => inEachSpelling(each, env))),
    },
  };
}

function cachesOf({ env, site }: CacheOwner): string {
  const name = site ? `${basename(site.repository)}-${digest(site.repository, 6)}` : "no-repository";
  return join(cachesFolder(env), name);
}

export function idleCheckoutsOf(env: NodeJS.ProcessEnv, site: CacheOwner["site"]): IdleCheckouts {
  return {
    folder: join(cachesOf({ env, site }), "checkouts"),
    isInUse: (worktree) => locateProcesses().some(({ cwd }) => isWithin(worktree, cwd)),
  };
}

/** Its time of change tells `gc` when it was last used. */
export function repositoryCaches(owner: CacheOwner): string {
  const root = cachesOf(owner);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  utimesSync(root, new Date(), new Date());
  return realPath(root);
}

function foldersOf(confinee: SandboxRequest, root: string, gitDir: string | undefined): CacheFolders {
  const { env, side, purpose, worktree, folder } = confinee;
  // In the worktree's Git folder, so that a new checkout at the same path starts without it.
  const own = gitDir
    ? ensureFolder(gitDir, "deskmoot-cache")
    : ensureFolder(root, `jobs/${digest(folder, 16)}`);
  const installs = ensureFolder(root, `${side}/installs`);
  const mayInstall = side === "writer" || purpose === "setup";

  const home = env.HOME || homedir();
  const xdg = env.XDG_CACHE_HOME && isAbsolute(env.XDG_CACHE_HOME) ? env.XDG_CACHE_HOME : undefined;
  return {
    worktree,
    isAgent: purpose === "agent",
    own,
    installs,
    downloads: mayInstall ? installs : own,
    shared: side === "reader" && !mayInstall ? own : ensureFolder(root, `${side}/shared`),
    prebuilt: gitDir && readGitFile(gitDir, PREBUILT_NOTE),
    home,
    usersCache: process.platform === "darwin" ? join(home, "Library/Caches") : (xdg ?? join(home, ".cache")),
  };
}

/** Only that of a linked worktree which Git knows, since a job may have written the `.git` of any other folder. */
function ownGitDir(worktree: string): string | undefined {
  const gitDir = gitDirAt(worktree);
  if (!gitDir || isWithin(realPath(worktree), realPath(gitDir))) return undefined;

  const registered = readGitFile(gitDir, "gitdir");
  const isOwn = registered && realPath(resolve(gitDir, registered)) === join(realPath(worktree), ".git");
  return isOwn ? realPath(gitDir) : undefined;
}

function unshared(path: string, { own, shared }: CacheFolders): PathRule[] {
  if (process.platform !== "linux" || shared === own) return [];
  return [{ access: "write", path: ensureFolder(shared, path), from: ensureFolder(own, path) }];
}

/** npm and pnpm take a variable in any letter case, and the user's may come later than ours. */
function inEachSpelling([name, value]: [string, string], env: NodeJS.ProcessEnv): [string, string][] {
  const spellings = Object.keys(env).filter((each) => each.toLowerCase() === name);
  return [name, ...spellings].map((each) => [each, value]);
}

// Jobs write in these folders, and we work there from outside the sandbox. So no link in them is followed.

/** Makes `path` a real folder beneath `root`, in place of whatever a job left on the way. */
function ensureFolder(root: string, path: string): string {
  for (const folder of prefixesOf(path).map((each) => join(root, each))) {
    const stats = tryStat(folder, lstatSync);
    if (stats?.isDirectory()) continue;
    if (stats) rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
  }
  return join(root, path);
}

/** `caches` are the real paths of the folders that jobs write, and `to` lies in one. What is there already stays. */
function linkEntries({ from, to, entries, only }: CacheLinks, caches: string[]): void {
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
