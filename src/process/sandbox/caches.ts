import { mkdirSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { dataFolder } from "../../desk/locate.ts";
import type { CacheFolders } from "../../ecosystems/ecosystem.ts";
import { projectFilesOnDisk } from "../../ecosystems/project-files.ts";
import { pythonReadPaths, pythonWritePaths } from "../../ecosystems/python-environment.ts";
import { cachePlans } from "../../ecosystems/table.ts";
import { gitDirAt, readGitFile } from "../../git/layout.ts";
import { type SandboxAccess, type Confinee, type PathRule, rulesFor } from "./access.ts";
import { ensureFolder, linkEntries } from "./caches-links.ts";

/** Holds a folder for each repository, and in that one for each side. */
export function cachesFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "caches");
}

/** Points every tool at Deskmoot's own caches, and opens those and the worktree's Python. */
export async function cacheAccess(confinee: Confinee): Promise<SandboxAccess> {
  const { env, site, side, worktree } = confinee;
  const root = repositoryCaches(confinee);
  const gitDir = ownGitDir(worktree);
  const folders = foldersOf(confinee, root, gitDir);
  const { own, installs, downloads, shared } = folders;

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
      ...rulesFor("read", [installs, ...pythons]),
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

/** Its time of change tells `gc` when it was last used. */
function repositoryCaches({ env, site }: Confinee): string {
  const name = site ? `${basename(site.repository)}-${digest(site.repository, 6)}` : "no-repository";
  const root = join(cachesFolder(env), name);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  utimesSync(root, new Date(), new Date());
  return realPath(root);
}

function foldersOf(confinee: Confinee, root: string, gitDir: string | undefined): CacheFolders {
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
