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
import { type PathRule, rulesFor, type SandboxAccess, type SandboxRequest, type Started } from "./rules.ts";

/** In a worktree's Git folder. */
export const OWN_CACHE = "deskmoot-cache";
export const PREBUILT_NOTE = "deskmoot-prebuilt";

/** The build of its dependencies that a worktree was given. */
export interface PrebuiltNote {
  /** It holds the `tree` in which the build ran, and the `cache` that it filled. */
  built: string;
  /** The folders of that tree of which the worktree got a copy. */
  copied: string[];
  seeded: string[];
}

export function readPrebuiltNote(gitDir: string): PrebuiltNote | undefined {
  const text = readGitFile(gitDir, PREBUILT_NOTE);
  return text ? (JSON.parse(text) as PrebuiltNote) : undefined;
}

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
  const note = gitDir ? readPrebuiltNote(gitDir) : undefined;
  const folders = { ...foldersOf(confinee, root, gitDir), prebuilt: note && join(note.built, "cache") };
  const { own, installs, downloads, steady, prebuilt } = folders;

  const projects = [...new Set(["", site?.folder ?? ""])].map((each) => projectFilesOnDisk(worktree, each));
  const plans = await cachePlans(folders, projects, env);
  const caches = [own, installs, ...(prebuilt ? [prebuilt] : [])];
  for (const links of plans.flatMap((plan) => plan.links ?? [])) linkEntries(links, caches);

  const mounts = [
    ...(steady ? [{ access: "write" as const, path: steady, from: own }] : []),
    ...plans.flatMap((plan) => plan.mounts ?? []).flatMap((each) => mountEntries(each, folders, caches)),
    ...plans.flatMap((plan) => plan.unshared ?? []).flatMap((path) => unshared(path, folders)),
    ...(note ? prebuiltRules(note, worktree) : []),
  ];
  const inMemory = plans.flatMap((plan) => plan.inMemory ?? []);
  const variables = plans.flatMap((plan) => Object.entries(plan.env));
  const checkouts = site ? [site.repository, site.checkout] : [];
  const pythons = gitDir ? pythonReadPaths(worktree).filter((path) => !checkouts.includes(path)) : [];
  return {
    rules: [
      ...rulesFor("read", [installs, ...pythons]),
      ...rulesFor("write", [own, downloads, ...(gitDir ? pythonWritePaths(worktree) : [])]),
      ...mounts,
      ...rulesFor(
        "private",
        inMemory.map(({ to }) => to),
      ),
    ],
    wrap: (sandbox) => inMemory.reduce(linkingFirst, sandbox),
    env: {
      // A tool that we do not know may keep the results of tests there.
      XDG_CACHE_HOME: ensureFolder(side === "writer" ? installs : own, "xdg"),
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
  const { env, side, purpose, worktree } = confinee;
  const own = ownFolder(confinee, root, gitDir);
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
    steady: mayInstall || process.platform !== "linux" ? undefined : ensureFolder(root, "own"),
    home,
    usersCache: process.platform === "darwin" ? join(home, "Library/Caches") : (xdg ?? join(home, ".cache")),
  };
}

function ownFolder({ worktree, folder }: SandboxRequest, root: string, gitDir: string | undefined): string {
  // In the worktree's Git folder, so that a new checkout at the same path starts without it.
  if (gitDir) return ensureFolder(gitDir, OWN_CACHE);
  const isPrebuild = isWithin(join(root, "prebuilt"), worktree);
  return isPrebuild
    ? ensureFolder(dirname(worktree), "cache")
    : ensureFolder(root, `jobs/${digest(folder, 16)}`);
}

/** Only that of a linked worktree which Git knows, since a job may have written the `.git` of any other folder. */
function ownGitDir(worktree: string): string | undefined {
  const gitDir = gitDirAt(worktree);
  if (!gitDir || isWithin(realPath(worktree), realPath(gitDir))) return undefined;

  const registered = readGitFile(gitDir, "gitdir");
  const isOwn = registered && realPath(resolve(gitDir, registered)) === join(realPath(worktree), ".git");
  return isOwn ? realPath(gitDir) : undefined;
}

function unshared(path: string, { own, installs, downloads }: CacheFolders): PathRule[] {
  if (process.platform !== "linux" || downloads !== installs) return [];
  return [{ access: "write", path: ensureFolder(installs, path), from: ensureFolder(own, path) }];
}

/** What was built may hold the paths that it was built at, and write there. So these lead to the worktree's copy. */
function prebuiltRules({ built, copied }: PrebuiltNote, worktree: string): PathRule[] {
  const copies = copied
    .map((path) => ({ path: join(built, "tree", path), from: join(realPath(worktree), path) }))
    .filter(({ from }) => realPath(from) === from && tryStat(from)?.isDirectory());
  return [...rulesFor("read", [built]), ...copies.map((each) => ({ ...each, access: "write" as const }))];
}

/** The folder exists only inside the sandbox, so it is filled there. Without the links, the tool does more work. */
function linkingFirst({ argv, env }: Started, { from, to }: { from: string; to: string }): Started {
  const program =
    argv.indexOf(
      "--",
      argv.findIndex((word) => basename(word) === "bwrap"),
    ) + 1;
  const link = 'PATH="/usr/bin:/bin:$PATH" cp -Rs "$1/." "$2" 2>/dev/null; shift 2; exec "$@"';
  return { argv: argv.toSpliced(program, 0, "/bin/sh", "-c", link, "sh", from, to), env };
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
function linkEntries(links: CacheLinks, caches: string[]): void {
  const { from, to } = links;
  const root = caches.find((each) => isWithin(each, to));
  if (!root) throw new Error(`${to} lies in no cache.`);

  for (const path of entriesIn(to, links, caches)) {
    // The user may have removed a toolchain, and its link would be in the way of a new install.
    if (!existsSync(join(to, path))) unlessSystemError(() => rmSync(join(to, path)));
  }

  const folders = new Map<string, string>();
  for (const path of entriesIn(from, links, caches)) {
    // Another job may have been quicker. Without the link, the tool downloads what it needs.
    unlessSystemError(() => {
      const above = dirname(path);
      const folder = folders.get(above) ?? ensureFolder(root, relative(root, join(to, above)));
      folders.set(above, folder);
      symlinkSync(join(from, path), join(folder, basename(path)));
    });
  }
}

function mountEntries(mounts: CacheLinks, { own, steady }: CacheFolders, caches: string[]): PathRule[] {
  if (!steady) return [];
  return entriesIn(mounts.from, mounts, caches)
    .filter((path) => tryStat(join(mounts.from, path), lstatSync)?.isDirectory())
    .map((path) => {
      const inOwn = relative(own, join(mounts.to, path));
      ensureFolder(own, inOwn);
      return { access: "read", path: join(steady, inOwn), from: join(mounts.from, path) };
    });
}

/** As paths from `top`. */
function entriesIn(top: string, { entries, only = () => true }: CacheLinks, caches: string[]): string[] {
  if (!existsSync(top) || (caches.some((each) => isWithin(each, top)) && realPath(top) !== top)) return [];

  const matches = (folder: string, [pattern = "", ...deeper]: string[]): string[] =>
    (unlessSystemError(() => readdirSync(join(top, folder), { withFileTypes: true })) ?? [])
      .filter(({ name }) => name === pattern || (pattern.startsWith("*") && !name.startsWith(".")))
      .flatMap((entry) => {
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (deeper.length === 0 && only(path)) return [path];
        const rest = pattern === "**" ? [pattern] : deeper;
        return rest.length > 0 && entry.isDirectory() ? matches(path, rest) : [];
      });
  return entries.flatMap((pattern) => matches("", pattern.split("/")));
}
