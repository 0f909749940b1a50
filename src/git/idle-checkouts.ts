import {
  cpSync,
  existsSync,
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
import { foldersHolding } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { namesIn, removeTree, tryRead, tryStat } from "../store/files.ts";
import type { Lock } from "../store/lock.ts";
import { git, gitList, isOn, readGitConfig } from "./git.ts";
import { CHECKOUT_SETTINGS, describeFolder, orderTimes, type Seal, scrub } from "./pristine.ts";
import type { WorktreeRegistration } from "./registrations.ts";
import { commonDir, filesOfCommit, resolveCommit } from "./repository.ts";
import { clockLead, isClockSteady, isHeldOpen, stampsEveryChange } from "./seal.ts";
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
  clockLead: number;
  /** What a filter writes can depend on anything, and may be a decrypted secret. So these are never kept. */
  filtered: string[];
}

/** A run has this many worktrees at once, with its experiments. */
const MOST_IDLE = 3;
/** About 1,500 files. Fewer are written as fast as they are compared. */
const SMALLEST_INDEX_BYTES = 128 * 1024;

/** In a worktree's Git folder, and the `.git` of an idle checkout: the index as first written, and its `Origin`. */
const SEALED = "deskmoot-sealed";
const ORIGIN = "origin.json";
const IDLE_NAME = /^idle-/;

const CONVERSIONS = "^(core\\.(autocrlf|eol|symlinks|filemode|ignorecase|attributesfile)|filter\\..*)$";

/** Gives an empty worktree the files of its HEAD. The caller holds `busy`, and removes the worktree if this fails. */
export async function writeFiles(
  worktree: WorktreeRegistration,
  busy: Lock,
  idle?: IdleCheckouts,
): Promise<void> {
  const { path, gitDir } = worktree;
  const commit = idle && stampsEveryChange(path) && (await resolveCommit(path, "HEAD"));
  const reused = commit && (await takeIdle(worktree, commit, idle.folder));

  await git(path, ["read-tree", "--reset", "-u", "HEAD"], { lock: busy, config: CHECKOUT_SETTINGS });
  if (!commit) return;
  if (reused) {
    await orderTimes(path, await filesOfCommit(path, commit), {
      isRewritten: (each) => !reused.has(each),
      lock: busy,
    });
  }
  const isLarge = statSync(join(gitDir, "index")).size >= SMALLEST_INDEX_BYTES;
  if (isLarge && !(await hasClashingNames(path, commit))) await seal(worktree, commit);
}

/** Where case is ignored, `README` and `readme` are one file, which holds whichever Git wrote last. */
async function hasClashingNames(worktree: string, commit: string): Promise<boolean> {
  if (!isOn((await readGitConfig(worktree, "^core\\.ignorecase$")).at(-1)?.[1])) return false;

  const files = (await filesOfCommit(worktree, commit)).map(({ path }) => path);
  const paths = [...files, ...foldersHolding(files)];
  return new Set(paths.map((path) => path.normalize().toLowerCase())).size < paths.length;
}

async function seal({ path, gitDir }: WorktreeRegistration, commit: string): Promise<void> {
  // The time is that of the worktree's own filesystem.
  const link = join(path, ".git");
  utimesSync(link, new Date(), new Date());
  const origin: Origin = {
    commit,
    conditions: await conditionsOf(path),
    clockLead: clockLead(),
    filtered: await filteredFiles(path),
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

/**
 * Undefined for a checkout that cannot be trusted: one from before the machine last started, which a power cut may
 * have damaged, one from before the clock was set back, or one that has lost its index.
 */
function originIn(folder: string): Origin | undefined {
  const text = tryRead(join(folder, ORIGIN));
  const isCurrent = (tryStat(join(folder, ORIGIN))?.mtimeMs ?? 0) > Date.now() - uptime() * 1000;
  if (!text || !isCurrent || !existsSync(join(folder, "index"))) return undefined;

  const origin = JSON.parse(text) as Origin;
  return isClockSteady(origin.clockLead) ? origin : undefined;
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
    if (!changes || changes.some((change) => needsNewCheckout(change.path))) continue;
    if (changes.length > 0 && (await hasClashingNames(path, commit))) return undefined;
    if (!moveIn(checkout, worktree)) continue;

    const reused = await scrub(path, await filesOfCommit(path, commit));
    for (const change of changes) {
      if (reused.delete(change.path)) rmSync(join(path, change.path));
    }
    return reused;
  }
  return undefined;
}

/** Attributes decide how other files are written, and a name that is not UTF-8 has no spelling here. */
function needsNewCheckout(changed: string): boolean {
  return basename(changed).toLowerCase() === ".gitattributes" || changed.includes("\uFFFD");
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

async function filteredFiles(worktree: string): Promise<string[]> {
  if ((await readGitConfig(worktree, "^filter\\.")).length === 0) return [];
  return gitList(worktree, ["ls-files", "-z", "--", ":(exclude,attr:!filter)"]);
}

/** Deletes a worktree's folder, or makes an idle checkout of it. The worktree is marked for removal. */
export async function removeFiles(worktree: WorktreeRegistration, idle?: IdleCheckouts): Promise<void> {
  // Whatever a job has made of the folder, and whatever else goes wrong, it can still be deleted.
  if (idle) await keepIdle(worktree, idle).catch(() => {});
  await removeTree(worktree.path);
}

async function keepIdle(
  { path, gitDir }: WorktreeRegistration,
  { folder, isInUse }: IdleCheckouts,
): Promise<void> {
  const origin = originIn(join(gitDir, SEALED));
  if (!origin || !lstatSync(path).isDirectory() || isInUse(path) || isHeldOpen(path, origin.time)) return;

  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (statSync(folder).dev !== statSync(path).dev) return;
  // `gc` clears the caches of a repository by the time of their folder.
  utimesSync(dirname(folder), new Date(), new Date());

  const filtered = new Set(origin.filtered);
  const files = (await filesOfCommit(gitDir, origin.commit)).filter((file) => !filtered.has(file.path));
  await scrub(path, files, origin);
  await removeTree(join(path, ".git"));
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
    if (!IDLE_NAME.test(name)) await removeTree(join(folder, name));
  }
}
