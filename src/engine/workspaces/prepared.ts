import { createHash } from "node:crypto";
import { existsSync, lstatSync, readFileSync, rmSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../../base/refusal.ts";
import { isManifest } from "../../ecosystems/manifests.ts";
import { gitList } from "../../git/git.ts";
import { worktreeGitDir } from "../../git/layout.ts";
import { restoreFiles, uncommittedPaths, untrackedPaths } from "../../git/status.ts";
import { processState, recordedEnding } from "../../process/state.ts";
import { writeWhole } from "../../store/write.ts";
import type { Site } from "../records/run.ts";
import { filesUnder, isCache } from "./build-output.ts";

const MOST_DIGESTS = 2000;
const MOST_DIGESTED_BYTES = 1024 * 1024;

/** What was done to a writer's worktree. */
export interface Prepared {
  /** What `copy` and `setup` made, which no commit may hold as they left it. */
  made: string[];
  /** The part of `made` that `copy` brought. It may be secret, so no commit holds it even once it is changed. */
  copied?: string[];
  /** The files in `made` that somebody had written before the latest `setup`. */
  written?: string[];
  /** What files in `made` held, so that making one again is no change. */
  digests?: Record<string, string>;
  /** When `setup` ended, if that was before this note was written. */
  endedAt?: number;
  /** The `copy` and `setup` that last succeeded here. */
  succeeded?: string;
  /** A `setup` whose output is not in `made` yet, as after its runner was killed. */
  unsettled?: UnsettledSetup;
}

interface UnsettledSetup {
  /** What was untracked before it, and what was edited. */
  before: string[];
  edited: string[];
  /** The folder of its latest command. */
  process: string;
}

/** What `copy` and `setup` are known to have made. It takes no lock and changes nothing. */
export async function madeIn(worktree: string): Promise<string[]> {
  const { made = [], unsettled } = (await setupMemo<Prepared>(worktree)).read() ?? {};
  const end = unsettled && endOf(unsettled);
  if (!unsettled || end === undefined) return made;

  const fresh = await untrackedSince(worktree, unsettled.before);
  return [...made, ...fresh.filter((path) => birthOf(statOf(worktree, path)) <= end)];
}

/** The files that were added to, or changed in, what `copy` and `setup` made. */
export async function changedAmongMade(worktree: string): Promise<string[]> {
  const memo = await setupMemo<Prepared>(worktree);
  const { written = [], digests = {}, endedAt, unsettled } = memo.read() ?? {};
  const end = (unsettled ? endOf(unsettled) : (endedAt ?? memo.writtenAt())) ?? Infinity;

  const isChanged = (path: string): boolean =>
    (statOf(worktree, path)?.ctimeMs ?? 0) > end &&
    !(Object.hasOwn(digests, path) && digests[path] === digestOf(worktree, path));
  return [...new Set([...written, ...madeFiles(worktree, await madeIn(worktree)).filter(isChanged)])];
}

/** Runs a change that Deskmoot makes to what `copy` and `setup` made, so that it is not taken for anybody's work. */
export async function asPreparation(worktree: string, change: () => void): Promise<void> {
  const memo = await setupMemo<Prepared>(worktree);
  const prepared = memo.read();
  const written = await changedAmongMade(worktree);
  change();
  if (prepared && !prepared.unsettled) memo.write({ ...prepared, written, endedAt: undefined });
}

export function digestsOf(worktree: string, made: string[]): Record<string, string> {
  const files = madeFiles(worktree, made).slice(0, MOST_DIGESTS);
  return Object.fromEntries(
    files.flatMap((path) => {
      const digest = digestOf(worktree, path);
      return digest ? [[path, digest]] : [];
    }),
  );
}

function madeFiles(worktree: string, made: string[]): string[] {
  return filesUnder(worktree, made, (path) => isCache(worktree, path));
}

function digestOf(worktree: string, path: string): string | undefined {
  const stats = statOf(worktree, path);
  if (!stats?.isFile() || stats.size > MOST_DIGESTED_BYTES) return undefined;
  return unlessSystemError(() =>
    createHash("sha1")
      .update(readFileSync(join(worktree, path)))
      .digest("base64"),
  );
}

/**
 * What no commit may hold, and the exceptions: work in a folder that `setup` made, and a file that was added
 * by force after it was named as left out.
 */
export async function commitBounds(worktree: string): Promise<{ leaveOut: string[]; keep: string[] }> {
  const [made, changed] = await Promise.all([madeIn(worktree), changedAmongMade(worktree)]);
  const { copied } = (await setupMemo<Prepared>(worktree)).read() ?? {};
  const hooks = (await hooksMemo(worktree)).read() ?? [];
  const told = new Set((await leftOutMemo(worktree)).read()?.told);

  const forced =
    told.size > 0 ? (await gitList(worktree, ["ls-files", "-z"])).filter((path) => told.has(path)) : [];
  const inFolders = changed.filter((path) => !made.includes(path));
  // A note that does not say what was copied may mean any of it.
  const barred = [...(copied ?? made), ...hooks];
  return {
    leaveOut: [...made, ...hooks],
    keep: [...inFolders, ...forced].filter((path) => !isAmong(path, barred)),
  };
}

/** What people or agents left uncommitted, without what `copy` and `setup` made. */
export async function loosePaths(worktree: string): Promise<string[]> {
  const [{ leaveOut, keep }, paths] = await Promise.all([commitBounds(worktree), uncommittedPaths(worktree)]);
  const kept = new Set(keep);
  return paths.filter((path) => kept.has(path) || !isAmong(path, leaveOut));
}

/** An empty folder is nobody's output, or what an agent puts there would be left out. */
export async function untrackedSince(worktree: string, before: string[] = []): Promise<string[]> {
  const known = new Set(before);
  return (await untrackedPaths(worktree, { emptyFolders: false })).filter((path) => !known.has(path));
}

/**
 * Takes stock of a `setup` that no runner saw to its end. The caller holds the lease. If it died unseen, the
 * files since may be a person's too: `doubt` hears of those that a commit would take, and may refuse.
 */
export async function settleSetup(worktree: string, doubt: (paths: string[]) => void): Promise<void> {
  const memo = await setupMemo<Prepared>(worktree);
  const { unsettled, copied, written } = memo.read() ?? {};
  if (!unsettled) return;

  const made = await madeIn(worktree);
  const end = endOf(unsettled);
  if (end === undefined) {
    const fresh = await untrackedSince(worktree, unsettled.before);
    const loose = await uncommittedPaths(worktree);
    const doubtful = fresh.filter((path) => loose.some((each) => isAmong(each, [path])));
    if (doubtful.length > 0) doubt(doubtful);
    made.push(...fresh);
  } else {
    await restoreManifests(worktree, unsettled, end);
  }
  memo.write({ made, copied, written, endedAt: Number.isFinite(end) ? end : undefined });
}

/** No other tracked file is put back, since a person may have begun to edit while the install ran on. */
async function restoreManifests(worktree: string, { edited }: UnsettledSetup, end: number): Promise<void> {
  const manifests = (await editedSince(worktree, edited)).filter(isManifest);
  const isSetups = (path: string): boolean => (statOf(worktree, path)?.ctimeMs ?? Infinity) <= end;
  await restoreFiles(worktree, manifests.filter(isSetups));
}

/** When it wrote its last. Unknown if it went down with its wrapper, as in a power cut. */
function endOf({ process }: UnsettledSetup): number | undefined {
  if (processState(process) === "alive") return Infinity;
  const { how = "died" } = recordedEnding(process) ?? {};
  return how === "died" ? undefined : statOf(process, "ending")?.mtimeMs;
}

function statOf(folder: string, path: string): Stats | undefined {
  return lstatSync(join(folder, path), { throwIfNoEntry: false });
}

/** A filesystem that keeps no birth time gives 0. */
function birthOf(stats: Stats | undefined): number {
  return stats ? stats.birthtimeMs || stats.ctimeMs : 0;
}

/** The files that Git tracks and that differ from the commit. */
export async function trackedEdits(worktree: string): Promise<string[]> {
  const [uncommitted, untracked] = await Promise.all([uncommittedPaths(worktree), untrackedPaths(worktree)]);
  return uncommitted.filter((path) => !isAmong(path, untracked));
}

export async function editedSince(worktree: string, edited: string[]): Promise<string[]> {
  const known = new Set(edited);
  return (await trackedEdits(worktree)).filter((path) => !known.has(path));
}

/** An entry that ends in a slash stands for all that is in that folder. */
export function isAmong(path: string, entries: string[]): boolean {
  return entries.some((entry) => (entry.endsWith("/") ? path.startsWith(entry) : path === entry));
}

interface Memo<Note> {
  read(): Note | undefined;
  write(note: Note): void;
  forget(): void;
  writtenAt(): number | undefined;
}

/** What was done to prepare a worktree. It lies in that worktree's Git folder, so the two vanish together. */
export function setupMemo<Note>(worktree: string): Promise<Memo<Note>> {
  return memoOf(worktree, "setup");
}

/** The hooks that were copied from the user's checkout. */
export function hooksMemo(worktree: string): Promise<Memo<string[]>> {
  return memoOf(worktree, "hooks");
}

/** The left-out files that have been named, and the name of the folder with their copies. */
export function leftOutMemo(worktree: string): Promise<Memo<{ folder: string; told: string[] }>> {
  return memoOf(worktree, "left-out");
}

/** Where the copied files are from, for those who must know their secrets and have no run at hand. */
export function copySourceMemo(
  worktree: string,
): Promise<Memo<Pick<Site, "checkout" | "repository" | "copy">>> {
  return memoOf(worktree, "copy-source");
}

/** What was taken out of an idle worktree, to be put back when work goes on. */
export function withdrawalMemo<Note>(worktree: string): Promise<Memo<Note>> {
  return memoOf(worktree, "withdrawn");
}

async function memoOf<Note>(worktree: string, name: string): Promise<Memo<Note>> {
  const file = join(await worktreeGitDir(worktree), `deskmoot-${name}.json`);
  return {
    read: () => (existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Note) : undefined),
    write: (note) => writeWhole(file, JSON.stringify(note)),
    forget: () => rmSync(file, { force: true }),
    writtenAt: () => statSync(file, { throwIfNoEntry: false })?.mtimeMs,
  };
}
