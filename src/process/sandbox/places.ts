import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { foldersUpFrom, isWithin, realPath } from "../../base/paths.ts";
import { Refusal, systemCode } from "../../base/refusal.ts";
import { dataFolder } from "../../desk/locate.ts";
import { atddBunManifest } from "../../desk/projects/atdd-bun.ts";
import { listProjects } from "../../desk/projects/project.ts";
import type { Grants } from "../../desk/sandbox-settings.ts";
import { gitDirAt, readGitFile } from "../../git/layout.ts";
import { namesIn } from "../../store/files.ts";
import { type Confinee, type PathRule, rulesFor } from "./access.ts";
import { homeOf } from "./credentials.ts";

/** Where the Desk, the user's code and jobs' worktrees lie. All paths are real. */
export interface Places {
  desks: string[];
  /** Deskmoot's own files, and the worktrees of jobs. */
  hidden: string[];
  checkouts: string[];
  /** The checkouts of other projects. */
  neighbours: string[];
  /** Nothing in these can be granted. */
  closed: string[];
}

export function findPlaces({ desk, env, site }: Confinee): Places {
  const home = realPath(homeOf(env));
  // A folder around the home holds every tool that the user has.
  const real = (paths: (string | undefined)[]): string[] =>
    paths.flatMap((path) => (path ? realPath(resolve(path)) : [])).filter((path) => !isWithin(path, home));

  const projects = listProjects(desk).rows;
  const own = real([dataFolder(env), desk.local()]);
  const roots = [site?.worktrees, ...projects.map((project) => project.worktree_root)];
  const gitFolder = site && commonFolder(site.repository);
  const main = real([site?.repository, site?.checkout, gitFolder]);

  const linked = real(gitFolder ? linkedWorktrees(gitFolder) : []).filter((path) => !main.includes(path));
  const isOurs = (path: string): boolean =>
    [...own, ...roots].some((root) => root && isWithin(realPath(root), path));
  const checkouts = [...main, ...linked.filter((path) => !isOurs(path))];

  // A fleet worker runs each job in a scratch Desk, and names its owner's in the variable.
  const desks = real([desk.root, env.ATDD_WORKFLOW_ROOT]);
  const hidden = [...own, ...real(roots), ...linked.filter(isOurs)];
  const holdsOnlyOurs = (folder: string): boolean => !main.some((path) => isWithin(folder, path));
  return {
    desks,
    hidden,
    checkouts,
    neighbours: real(projects.map((project) => project.repository)),
    closed: [...desks, ...checkouts, ...hidden.filter(holdsOnlyOurs)],
  };
}

/** The real Git folders that the job can see, whose config may hold a login. */
export function readableGitFolders(confinee: Confinee, { desks, neighbours, checkouts }: Places): string[] {
  const { purpose, usersFolder, worktree } = confinee;
  const others = purpose === "agent" ? neighbours.filter((path) => !checkouts.includes(path)) : [];
  const around = usersFolder ? foldersUpFrom(realPath(worktree)) : [];
  const repositories = [...desks, ...others, ...around].filter((path) => existsSync(join(path, ".git")));
  return [...new Set(repositories.map(commonFolder))];
}

// Read from Git's files, since starting Git would slow every job.
function commonFolder(repository: string): string {
  const gitDir = gitDirAt(repository) ?? repository;
  return resolve(gitDir, readGitFile(gitDir, "commondir") ?? ".");
}

function linkedWorktrees(gitFolder: string): string[] {
  return namesIn(join(gitFolder, "worktrees")).flatMap((name) => {
    const entry = join(gitFolder, "worktrees", name);
    const pointer = readGitFile(entry, "gitdir");
    return pointer ? dirname(resolve(entry, pointer)) : [];
  });
}

export function grantedPlaces({ env }: Confinee, { read, write }: Grants, { closed }: Places): PathRule[] {
  const open = (paths: string[]): string[] =>
    paths
      .map((path) => resolve(path.replace(/^~/, () => homeOf(env))))
      .filter((path) => !closed.some((folder) => isWithin(folder, realPath(path))));

  const writable = open(write);
  for (const path of writable.filter((each) => !existsSync(each))) makeGranted(path);
  return [...rulesFor("read", open(read)), ...rulesFor("write", writable)];
}

/** A job could not make it, as the folder around it is read-only. */
function makeGranted(path: string): void {
  // A socket is absent while its server is down, and a folder in its place would keep that from starting.
  if (/\.sock(et)?$/.test(path)) return;
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    const message = `The sandbox's settings let jobs write ${path}, which is missing and cannot be made (${systemCode(error)}).`;
    throw new Refusal("bad-grant", message, {
      hint: "Make it, or take it out of `sandbox.write` in desk.yaml or project.yaml.",
    });
  }
}

/** Agents may look at the user's code. What passes for a fresh clone may not. */
export function checkoutRules({ purpose }: Confinee, checkouts: string[]): PathRule[] {
  return rulesFor(purpose === "agent" ? "read" : "hidden", checkouts);
}

/** What no grant opens, and within that the job's own. */
export function deskmootPlaces(confinee: Confinee, { desks, hidden, checkouts }: Places): PathRule[] {
  const { worktree, folder, usersFolder } = confinee;
  const isInDesk = desks.some((desk) => isWithin(desk, realPath(worktree)));
  const own = usersFolder === "read" || (usersFolder && isInDesk) ? "read" : "write";
  return [
    ...rulesFor("hidden", hidden),
    ...rulesFor("read", desks),
    ...checkoutRules(confinee, checkouts),
    ...rulesFor("read", [folder]),
    ...rulesFor(own, [worktree]),
    ...rulesFor("read", usersFolder ? [join(worktree, ".git")] : []),
  ];
}

/** ATDD Bun's gates run from the primary checkout, so that no change can weaken them. */
export function gatePlaces({ site }: Confinee, argv: string[]): PathRule[] {
  if (!site) return [];
  const inRepository = (name: string): string => join(site.repository, name);
  const runs = (name: string): boolean => argv.some((word) => word.includes(inRepository(name)));

  if (runs("node_modules/.bin/atdd-bun")) return rulesFor("read", [inRepository("node_modules")]);
  if (!runs("src/cli.ts") || !atddBunManifest(site.repository)) return [];
  const source = namesIn(site.repository).filter((name) => !name.startsWith("."));
  return rulesFor("read", source.map(inRepository));
}
