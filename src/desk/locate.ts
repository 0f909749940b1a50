import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { foldersUpFrom } from "../base/paths.ts";
import { Refusal } from "../base/refusal.ts";
import { gitDirAt, readGitFile } from "../git/layout.ts";
import type { Store } from "../store/store.ts";
import { OLD_SETTINGS_FILE, SETTINGS_FILE } from "./settings.ts";

/** Where commands write records, as against the files that people write. */
export const RECORD_FOLDERS = [
  "work",
  "threads",
  "jobs",
  "workflows",
  "agents",
  "templates",
  "memory",
  "conflicts",
];

/** All that Deskmoot keeps at the top of a Desk. Anything else there is its owner's. */
export const DESK_ENTRIES = [...RECORD_FOLDERS, ".atdd-flow", ".gitignore", "desk.yaml", "models.yaml"];

interface DeskLocation {
  root: string;
  exists: boolean;
  /** Nothing named a Desk, so this is the one that may be made without `init`. */
  isDefault: boolean;
}

export function locateDesk({
  root,
  cwd,
  env,
}: {
  root?: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}): DeskLocation {
  const named = root || env.ATDD_WORKFLOW_ROOT;
  const chosen = named ? resolve(cwd, named) : nearestDesk(resolve(cwd));
  const found = chosen ?? defaultDesk(env);
  return { root: found, exists: isDesk(found), isDefault: chosen === undefined };
}

export function defaultDesk(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "desk");
}

export function dataFolder(env: NodeJS.ProcessEnv): string {
  // The XDG standard says to ignore a relative path.
  const configured = env.XDG_DATA_HOME && isAbsolute(env.XDG_DATA_HOME) ? env.XDG_DATA_HOME : undefined;
  return join(configured ?? join(env.HOME || homedir(), ".local", "share"), "deskmoot");
}

/** Holds the dashboards' tokens, so no job may see it. */
export function dashboardsFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "dashboards");
}

export function isDesk(folder: string): boolean {
  return existsSync(join(folder, SETTINGS_FILE)) || existsSync(join(folder, OLD_SETTINGS_FILE));
}

function nearestHolding(name: string, start: string): string | undefined {
  return foldersUpFrom(start).find((folder) => existsSync(join(folder, name)));
}

/** Where a repository tracks its Desk, each linked worktree holds an old copy that must not be written to. */
function nearestDesk(cwd: string): string | undefined {
  const found = nearestHolding(SETTINGS_FILE, cwd);
  const linked = found && linkedWorktreeAround(found);
  if (!linked) return found;

  const place = relative(linked.checkout, found);
  const mainCheckout = basename(linked.commonDir) === ".git" ? dirname(linked.commonDir) : undefined;
  if (mainCheckout && isDesk(join(mainCheckout, place))) return join(mainCheckout, place);
  if (!linked.throughSubmodule && !mayBeTracked(linked.gitDir, join(place, SETTINGS_FILE))) return found;

  const absence = mainCheckout
    ? `the main checkout has none at ${join(mainCheckout, place)}`
    : `the repository ${linked.commonDir} has no main checkout to hold the original`;
  throw new Refusal("desk-copy", `The Desk at ${found} is a linked worktree's copy, and ${absence}.`, {
    hint: "Name the Desk that you mean with --root or ATDD_WORKFLOW_ROOT.",
  });
}

interface LinkedWorktree {
  checkout: string;
  gitDir: string;
  commonDir: string;
  throughSubmodule: boolean;
}

// Read from Git's files, because every command comes this way and starting Git would slow them all.
function linkedWorktreeAround(folder: string, throughSubmodule = false): LinkedWorktree | undefined {
  const checkout = nearestHolding(".git", folder);
  const gitDir = checkout && gitDirAt(checkout);
  if (!checkout || !gitDir || gitDir === join(checkout, ".git")) return undefined;

  const common = readGitFile(gitDir, "commondir");
  if (common !== undefined) return { checkout, gitDir, commonDir: resolve(gitDir, common), throughSubmodule };

  // A submodule has such a pointer too, and each worktree has its own copy of it.
  const isWorktreesSubmodule = /\/worktrees\/[^/]+\/modules\//.test(gitDir) && dirname(checkout) !== checkout;
  return isWorktreesSubmodule ? linkedWorktreeAround(dirname(checkout), true) : undefined;
}

function mayBeTracked(gitDir: string, file: string): boolean {
  const indexFile = join(gitDir, "index");
  if (!existsSync(indexFile)) return false;

  // Version 4 of the index abbreviates paths, so a search of it proves nothing.
  const index = readFileSync(indexFile);
  return index[7] === 4 || index.includes(`${file}\0`);
}

/** The real paths of the Desk's record folders, which may lie inside a user's checkout. */
export function recordFoldersIn(desk: Store): string[] {
  return RECORD_FOLDERS.map((folder) => join(realpathSync(desk.root), folder));
}
