import {
  cpSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { homedir, uptime } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { digest, randomHex } from "../base/names.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { namesIn, removeLargeTree, tryRead, tryStat } from "../store/files.ts";
import type { Lock } from "../store/lock.ts";
import { git, gitList, readGitConfig } from "./git.ts";
import { describeFolder, orderTimes, type Seal, scrub } from "./pristine.ts";
import type { WorktreeRegistration } from "./registrations.ts";
import { commonDir, filesOfCommit, resolveCommit } from "./repository.ts";
import { treeChangesBetween } from "./trees.ts";

// Writing and deleting the files of a large repository is most of a run's cost. So those of a worktree that is
// removed are scrubbed and kept, and the next worktree begins with them. Each move is one rename, so after a kill a
// checkout is either idle and whole, or part of an unfinished worktree.

/** Where one repository's idle checkouts lie. No job can reach them there. */
export interface IdleCheckouts {
  folder: string;
  /** Whether a process works in that worktree, and so might write to it later. */
  isInUse(worktree: string): boolean;
}

interface Origin extends Seal {
  commit: string;
  /** A digest of all else that decides what Git writes. */
  conditions: string;
}

/** A run has this many worktrees at once, with its experiments. */
const MOST_IDLE = 3;
/** About 1,500 files. Fewer are written as fast as they are compared. */
const SMALLEST_INDEX_BYTES = 128 * 1024;

/** In a worktree's Git folder, and the `.git` of an idle checkout: the index as first written, and its `Origin`. */
const SEALED = "deskmoot-sealed";
const ORIGIN = "origin.json";
const IDLE_NAME = /^idle-/;

const CHECKOUT_SETTINGS = [
  // A sparse checkout is the user's view; agents and checks need every file.
  "core.sparseCheckout=false",
  // The index must stand alone, and be compared with the files in every way.
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.checkStat=default",
  "core.trustCtime=true",
];

const CONVERSIONS = "^(core\\.(autocrlf|eol|symlinks|filemode|ignorecase|attributesfile)|filter\\..*)$";

/** Gives an empty worktree the files of its HEAD. The caller holds `busy`, and removes the worktree if this fails. */
export async function writeFiles(
  worktree: WorktreeRegistration,
  busy: Lock,
  idle?: IdleCheckouts,
): Promise<void> {
  const { path, gitDir } = worktree;
  const commit = idle && (await resolveCommit(path, "HEAD"));
  const reused = commit && (await takeIdle(worktree, commit, idle.folder));

  await git(path, ["read-tree", "--reset", "-u", "HEAD"], { lock: busy, config: CHECKOUT_SETTINGS });
  if (!commit) return;
  if (reused) {
    await orderTimes(path, await filesOfCommit(path, commit), {
      isRewritten: (each) => !reused.has(each),
      lock: busy,
    });
  }
  if (statSync(join(gitDir, "index")).size >= SMALLEST_INDEX_BYTES) await seal(worktree, commit);
}

async function seal({ path, gitDir }: WorktreeRegistration, commit: string): Promise<void> {
  // The time is that of the worktree's own filesystem.
  const link = join(path, ".git");
  utimesSync(link, new Date(), new Date());
  const origin: Origin = {
    commit,
    conditions: await conditionsOf(path),
    time: statSync(link).ctimeMs,
    folder: describeFolder(path),
  };
  cpSync(join(gitDir, "index"), join(gitDir, SEALED, "index"), { preserveTimestamps: true });
  writeFileSync(join(gitDir, SEALED, ORIGIN), JSON.stringify(origin));
}

async function conditionsOf(worktree: string): Promise<string> {
  const settings = await readGitConfig(worktree, CONVERSIONS);
  const users = new Map(settings).get("core.attributesfile")?.replace(/^~/, homedir);
  const attributes = [
    join(await commonDir(worktree), "info/attributes"),
    resolve(
      worktree,
      users ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/attributes"),
    ),
    "/etc/gitattributes",
  ];
  return digest(JSON.stringify([settings, attributes.map(tryRead), describeFolder(worktree)]), 16);
}

/** Undefined for a checkout from before the machine last started, since a power cut may have damaged its files. */
function originIn(folder: string): Origin | undefined {
  const text = tryRead(join(folder, ORIGIN));
  const isCurrent = (tryStat(join(folder, ORIGIN))?.mtimeMs ?? 0) > Date.now() - uptime() * 1000;
  return text && isCurrent ? (JSON.parse(text) as Origin) : undefined;
}

/** The newest first. */
function idleIn(folder: string): string[] {
  const names = namesIn(folder).filter((name) => IDLE_NAME.test(name));
  return names
    .sort()
    .reverse()
    .map((name) => join(folder, name));
}

/** Moves an idle checkout into the worktree. Gives the files in it that are already as `commit` has them. */
async function takeIdle(
  worktree: WorktreeRegistration,
  commit: string,
  folder: string,
): Promise<Set<string> | undefined> {
  const { path } = worktree;
  for (const checkout of idleIn(folder)) {
    const origin = originIn(join(checkout, ".git"));
    if (origin?.conditions !== (await conditionsOf(path))) continue;

    // Git may have pruned that commit since.
    const changes =
      origin.commit === commit
        ? []
        : await treeChangesBetween(path, origin.commit, commit).catch(() => undefined);
    if (!changes || changes.some((change) => basename(change.path) === ".gitattributes")) continue;
    if (!moveIn(checkout, worktree)) continue;

    const reused = await scrub(path, await filesOfCommit(path, commit));
    for (const stale of [...changes.map((change) => change.path), ...(await filteredFiles(path))]) {
      if (reused.delete(stale)) rmSync(join(path, stale));
    }
    return reused;
  }
  return undefined;
}

/** False if another worktree was quicker, or lies on another filesystem. */
function moveIn(checkout: string, { path, gitDir }: WorktreeRegistration): boolean {
  const link = join(path, ".git");
  const text = readFileSync(link);
  rmSync(link);
  const hasMoved = unlessSystemError(() => {
    renameSync(checkout, path);
    return true;
  });
  if (hasMoved) {
    cpSync(join(link, "index"), join(gitDir, "index"), { preserveTimestamps: true });
    rmSync(link, { recursive: true });
  }
  writeFileSync(link, text);
  return hasMoved === true;
}

/** What a filter such as Git LFS writes can depend on anything, so these files are always written anew. */
async function filteredFiles(worktree: string): Promise<string[]> {
  if ((await readGitConfig(worktree, "^filter\\.")).length === 0) return [];
  return gitList(worktree, ["ls-files", "-z", "--", ":(exclude,attr:!filter)"]);
}

/** Deletes a worktree's folder, or makes an idle checkout of it. The worktree is marked for removal. */
export async function removeFiles(worktree: WorktreeRegistration, idle?: IdleCheckouts): Promise<void> {
  // Whatever a job has made of the folder, and whatever else goes wrong, it can still be deleted.
  if (idle) await keepIdle(worktree, idle).catch(() => {});
  await removeLargeTree(worktree.path);
}

async function keepIdle(
  { path, gitDir }: WorktreeRegistration,
  { folder, isInUse }: IdleCheckouts,
): Promise<void> {
  const origin = originIn(join(gitDir, SEALED));
  if (!origin || !lstatSync(path).isDirectory() || isInUse(path)) return;

  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (statSync(folder).dev !== statSync(path).dev) return;
  // `gc` clears the caches of a repository by the time of their folder.
  utimesSync(dirname(folder), new Date(), new Date());

  await scrub(path, await filesOfCommit(gitDir, origin.commit), origin);
  await removeLargeTree(join(path, ".git"));
  cpSync(join(gitDir, SEALED), join(path, ".git"), { recursive: true, preserveTimestamps: true });
  renameSync(path, join(folder, `idle-${Date.now()}-${randomHex(8)}`));
  await dropOldest(folder);
}

/** Each is renamed first, so that no worktree takes one that is being deleted. */
async function dropOldest(folder: string): Promise<void> {
  for (const checkout of idleIn(folder).slice(MOST_IDLE)) {
    unlessSystemError(() => renameSync(checkout, join(folder, `dropped-${randomHex(8)}`)));
  }
  for (const name of namesIn(folder)) {
    if (!IDLE_NAME.test(name)) await removeLargeTree(join(folder, name));
  }
}
