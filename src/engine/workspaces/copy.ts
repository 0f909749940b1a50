import { execFileSync } from "node:child_process";
import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isWithin, realPath, staysInside } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { protectedAmong } from "../../desk/gate/changed-paths.ts";
import { DEPENDENCY_FOLDERS } from "../../ecosystems/manifests.ts";
import { linkWorktreeVenv } from "../../ecosystems/python-environment.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { untrackedPaths } from "../../git/status.ts";
import { tryStat } from "../../store/files.ts";
import type { Site } from "../records/run.ts";
import type { Work } from "../work.ts";
import { copySourceMemo } from "./prepared.ts";

const LARGEST_SCRIPT_BYTES = 64 * 1024;

interface Copy {
  source: string;
  worktree: string;
  /** All that is copied, as absolute paths in the source. */
  named: string[];
  staysInCheckout: boolean;
}

/** The untracked files of the user's checkout that `copy` names, and that the worktree can take. It notes their source. */
export async function findNamedFiles(work: Work, site: Site, worktree: string): Promise<string[]> {
  if (site.copy.length === 0) return [];

  const { checkout, repository, copy } = site;
  (await copySourceMemo(worktree)).write({ checkout, repository, copy });

  const source = sourceOf(site);
  const named = coveredPaths(source, await untrackedPaths(source), site.copy);
  for (const pattern of site.copy.filter((each) => !each.startsWith("!"))) {
    const isUnused = protectedAmong(named.map(withoutSlash), [pattern]).length === 0;
    if (isUnused) work.notice(`copy: ${source} has no untracked or ignored file ${pattern}.`);
  }
  const allowed = site.shared_copy ? named.filter((path) => mayShare(work, source, path)) : named;
  return allowed.filter((path) => staysInside(worktree, dirname(join(worktree, path))));
}

/** The repository's own policy reaches neither what a link leads out to, nor a Desk that lies in the checkout. */
function mayShare(work: Work, source: string, path: string): boolean {
  const { desk } = work;
  const real = realPath(join(source, path));
  const records = [desk.local(), desk.path("jobs"), desk.path("work")].map(realPath);
  const touchesDesk = records.some((folder) => isWithin(folder, real) || isWithin(real, folder));
  if (!touchesDesk && !leadsOut(realPath(source), real)) return true;

  work.notice(
    `copy: ${path} leads to what is not the repository's, so only --copy or project.yaml can bring it in.`,
  );
  return false;
}

/** A virtual environment is never copied, wherever it lies. */
function leadsOut(source: string, real: string): boolean {
  return !isVenv(real) && (!isWithin(source, real) || relative(source, real).split("/").includes(".git"));
}

/** Patterns mean what they do in `protect`. The path of a folder ends in a slash. */
function coveredPaths(source: string, untracked: string[], patterns: string[]): string[] {
  const spelledOut = new Set(
    patterns.flatMap((each) => (each.startsWith("!") ? [] : each.trim().split("/"))),
  );
  const hasExceptions = patterns.some((pattern) => pattern.startsWith("!"));
  // Installed packages and other repositories are searched only by a pattern that names their folder.
  const isForeign = (folder: string): boolean =>
    DEPENDENCY_FOLDERS.includes(basename(folder)) ||
    isVenv(join(source, folder)) ||
    existsSync(join(source, folder, ".git"));

  const found: string[] = [];
  for (let level = untracked; level.length > 0; ) {
    const covered = new Set(protectedAmong(level.map(withoutSlash), patterns));
    level = level.flatMap((path) => {
      const isFolder = path.endsWith("/");
      if (isFolder && !spelledOut.has(basename(path)) && isForeign(path)) return [];

      const isWhole = !isFolder || !hasExceptions || isVenv(join(source, path));
      if (isWhole && covered.has(withoutSlash(path))) found.push(path);
      else if (isFolder) return entriesOf(source, path);
      return [];
    });
  }
  return found;
}

function entriesOf(source: string, folder: string): string[] {
  const entries = unlessSystemError(() => readdirSync(join(source, folder), { withFileTypes: true })) ?? [];
  return entries.map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""));
}

/** Nothing in the copy leads back to the checkout. */
export function copyFiles(site: Site, paths: string[], worktree: string): void {
  if (paths.length === 0) return;

  const source = realPath(sourceOf(site));
  const named = paths.map((path) => join(source, withoutSlash(path)));
  const copy = { source, worktree: realPath(worktree), named, staysInCheckout: site.shared_copy === true };

  for (const path of named) {
    const destination = join(copy.worktree, relative(source, path));
    // Removed first, since the branch may hold a link of that name which leads anywhere.
    rmSync(destination, { recursive: true, force: true });
    mkdirSync(dirname(destination), { recursive: true });
    copyEntry(copy, path, destination, []);
  }
}

/** `around` holds the folders that are being copied, to which a link may lead again. */
function copyEntry(copy: Copy, from: string, to: string, around: string[]): void {
  const stats = tryStat(from, lstatSync);

  if (stats?.isSymbolicLink()) {
    copyLink(copy, from, to, around);
  } else if (stats?.isDirectory() && isVenv(from)) {
    linkWorktreeVenv(copy.worktree, to);
  } else if (stats?.isDirectory() && !around.includes(from)) {
    mkdirSync(to);
    for (const name of readdirSync(from))
      copyEntry(copy, join(from, name), join(to, name), [...around, from]);
  } else if (stats?.isFile()) {
    const isScript = (stats.mode & 0o100) !== 0 && stats.size <= LARGEST_SCRIPT_BYTES;
    const text = isScript ? readFileSync(from) : undefined;
    if (text?.subarray(0, 2).toString() === "#!" && text.includes(`${copy.source}/`)) {
      writeFileSync(to, text.toString().split(`${copy.source}/`).join(`${copy.worktree}/`));
      chmodSync(to, stats.mode);
    } else {
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
    }
  }
}

/** A link to what the worktree has too leads there. Any other gives way to a copy of its target. */
function copyLink(copy: Copy, from: string, to: string, around: string[]): void {
  const spelled = resolve(dirname(from), readlinkSync(from));
  const real = unlessSystemError(() => realpathSync(from));
  const shared = [spelled, real].find(
    (target) =>
      target !== undefined &&
      isWithin(copy.source, target) &&
      (copy.named.some((path) => isWithin(path, target)) || isTracked(copy.source, target)),
  );

  if (shared)
    symlinkSync(relative(dirname(to), join(copy.worktree, relative(copy.source, shared))) || ".", to);
  else if (real && !(copy.staysInCheckout && leadsOut(copy.source, real))) copyEntry(copy, real, to, around);
}

function isTracked(source: string, path: string): boolean {
  const args = ["--literal-pathspecs", "ls-files", "-z", "--", path];
  const options = { cwd: source, env: withoutGitLocation(process.env), maxBuffer: Infinity };
  return execFileSync("git", args, options).length > 0;
}

function isVenv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

export function withoutSlash(path: string): string {
  return path.replace(/\/$/, "");
}

export function sourceOf({ checkout, repository }: Site): string {
  return existsSync(checkout) ? checkout : repository;
}
