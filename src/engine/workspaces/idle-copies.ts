import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { staysInside } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { gitDirAt } from "../../git/layout.ts";
import { untrackedPaths } from "../../git/status.ts";
import { tryStat } from "../../store/files.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { knownSecrets } from "../known-secrets.ts";
import { isClaimedByHand } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";
import type { Site } from "../records/run.ts";
import { filesUnder, isCache } from "./build-output.ts";
import { sourceOf } from "./copy.ts";
import { findLiveAgent, worktreeLockFile } from "./occupancy.ts";
import {
  asPreparation,
  changedAmongMade,
  isAmong,
  type Prepared,
  setupMemo,
  withdrawalMemo,
} from "./prepared.ts";

// An idle worktree holds no copied secret. A plain copy is removed. In a file that somebody edited or derived
// from one, each value gives way to a marker, so that the rest of it is not lost.

const LARGEST_READ_BYTES = 8 * 1024 * 1024;

interface Withdrawal {
  site: Site;
  removed: string[];
  marked: string[];
  /** Unset while it is under way, or being undone. */
  isDone?: boolean;
}

/** Whether `copy` has brought files here that have not been taken out again. */
export async function holdsCopies(worktree: string): Promise<boolean> {
  if (!isWorktree(worktree) || (await withdrawalMemo<Withdrawal>(worktree)).read()?.isDone) return false;
  return (await copiedTo(worktree)).length > 0;
}

/** Takes the copied secrets out of a job's worktree. Gives the reason if it is not idle after all. */
export async function withdrawCopies(desk: Store, site: Site, job: Job): Promise<string | undefined> {
  const { place, seat } = job;
  if (place?.kind !== "branch" || !(await holdsCopies(place.worktree))) return undefined;

  const lease = tryLock(worktreeLockFile(desk, place.worktree));
  try {
    if (!lease || isClaimedByHand(job)) return "it is in use";
    const agent = seat && findLiveAgent(desk, seat, place.worktree);
    return agent ? `${agent} is at work there` : await withdraw(site, place.worktree);
  } finally {
    lease?.release();
  }
}

async function withdraw(site: Site, worktree: string): Promise<undefined> {
  const [copied, changed, untracked] = await Promise.all([
    copiedTo(worktree),
    changedAmongMade(worktree),
    untrackedPaths(worktree),
  ]);
  const files = filesUnder(worktree, untracked, (path) => isCache(worktree, path));
  const removed = new Set(
    files.filter(
      (path) =>
        isAmong(path, copied) &&
        isPlainCopy(join(worktree, path), join(sourceOf(site), path), changed.includes(path)),
    ),
  );
  const swaps = markersOf(site);
  const marked = files.filter((path) => {
    const text = removed.has(path) || swaps.length === 0 ? undefined : bytesOf(join(worktree, path));
    return swaps.some(([value]) => text?.includes(value));
  });

  const memo = await withdrawalMemo<Withdrawal>(worktree);
  const earlier = memo.read();
  const note = {
    site,
    removed: [...new Set([...(earlier?.removed ?? []), ...removed])],
    marked: [...new Set([...(earlier?.marked ?? []), ...marked])],
  };
  memo.write(note);
  await asPreparation(worktree, () => {
    for (const path of removed) unlessSystemError(() => rmSync(join(worktree, path)));
    for (const path of marked) replaceIn(join(worktree, path), swaps);
  });
  memo.write({ ...note, isDone: true });
}

/** Puts back what was taken out, as the checkout has it now. The caller holds the lease. */
export async function restoreCopies(worktree: string, current?: Site): Promise<void> {
  const memo = isWorktree(worktree) ? await withdrawalMemo<Withdrawal>(worktree) : undefined;
  const note = memo?.read();
  if (!memo || !note) return;

  const { checkout, repository } = current ?? note.site;
  const site = { ...note.site, checkout, repository };
  const inside = (paths: string[]): string[] =>
    paths.filter((path) => staysInside(worktree, dirname(join(worktree, path))));
  const swaps = note.marked.length > 0 ? markersOf(site).map(([value, marker]): Swap => [marker, value]) : [];

  memo.write({ ...note, isDone: false });
  await asPreparation(worktree, () => {
    for (const path of inside(note.removed)) {
      const [from, to] = [join(sourceOf(site), path), join(worktree, path)];
      if (!tryStat(from)?.isFile() || tryStat(to, lstatSync)) continue;
      mkdirSync(dirname(to), { recursive: true });
      copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    }
    for (const path of inside(note.marked)) replaceIn(join(worktree, path), swaps);
  });
  memo.forget();
}

type Swap = [from: string, to: string];

/** Each copied value with its marker, as bytes. The longest come first, since one may hold another. */
function markersOf(site: Site): Swap[] {
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  const counts = new Map<string, number>();
  const swaps = knownSecrets(site, {}).map(({ name, file, value }): Swap => {
    const label = `${name} in ${file}`;
    counts.set(label, (counts.get(label) ?? 0) + 1);
    return [asBytes(value), asBytes(`[masked ${label} ${counts.get(label)}]`)];
  });
  return swaps.sort(([a], [b]) => b.length - a.length);
}

function replaceIn(file: string, swaps: Swap[]): void {
  const text = bytesOf(file);
  if (text === undefined) return;
  const swapped = swaps.reduce((sofar, [from, to]) => sofar.split(from).join(to), text);
  unlessSystemError(() => writeFileSync(file, swapped, "latin1"));
}

/** One that differs from its source only because that has changed since is plain too. */
function isPlainCopy(file: string, source: string, isEdited: boolean): boolean {
  const [own, original] = [tryStat(file, lstatSync), tryStat(source)];
  if (!own?.isFile() || !original?.isFile()) return false;
  if (!isEdited && original.ctimeMs > own.ctimeMs) return true;
  if (own.size !== original.size) return false;
  return own.size > LARGEST_READ_BYTES
    ? !isEdited
    : unlessSystemError(() => readFileSync(file).equals(readFileSync(source))) === true;
}

function bytesOf(file: string): string | undefined {
  const stats = tryStat(file, lstatSync);
  if (!stats?.isFile() || stats.size > LARGEST_READ_BYTES) return undefined;
  return unlessSystemError(() => readFileSync(file, "latin1"));
}

async function copiedTo(worktree: string): Promise<string[]> {
  const { copied, made = [] } = (await setupMemo<Prepared>(worktree)).read() ?? {};
  return copied ?? made;
}

function isWorktree(folder: string): boolean {
  return existsSync(gitDirAt(folder) ?? "");
}
