import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { restoreFiles, uncommittedPaths, untrackedPaths } from "../../git/status.ts";
import { processState, recordedEnding } from "../process/state.ts";
import { editedSince, isAmong } from "./edits.ts";
import { isManifest } from "./manifests.ts";
import { setupMemo } from "./memo.ts";

/** What was done to a writer's worktree. */
export interface Prepared {
  /** What `copy` and `setup` made, which no commit may hold. */
  made: string[];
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
  const { unsettled } = memo.read() ?? {};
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
  memo.write({ made });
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
