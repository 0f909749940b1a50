import { lstatSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { removeEmptyFolders, tryStat } from "../store/files.ts";
import type { Lock } from "../store/lock.ts";
import { writeWhole } from "../store/write.ts";
import { git, gitLine, nulEnded } from "./git.ts";
import { readGitFile, worktreeGitDir } from "./layout.ts";
import { GITLINK_MODE } from "./submodules.ts";
import type { TreeChange } from "./trees.ts";
import { stageChanges, treeChangesBetween } from "./trees.ts";

// A merge writes the files, then the index, then a ref. A kill, a full disk or a lock can stop it anywhere,
// and what it wrote would then look like the user's own edits. So a note says what it was doing.

const NOTE = "deskmoot-merging";
/** A write that is cut short ends at a multiple of this. */
const BLOCK_BYTES = 512;

/** `to` is the commit or tree that the files are about to become. */
export async function noteMerge(checkout: string, from: string, to: string): Promise<void> {
  writeWhole(join(await worktreeGitDir(checkout), NOTE), `${from} ${to}\n`);
}

export function isMergeNoted(gitDir: string): boolean {
  return readGitFile(gitDir, NOTE) !== undefined;
}

export async function forgetMerge(checkout: string): Promise<void> {
  rmSync(join(await worktreeGitDir(checkout), NOTE), { force: true });
}

/** Takes back what a noted merge wrote without getting to its end. What the user wrote stays. */
export async function undoHalfMerge(checkout: string, lock: Lock): Promise<void> {
  const gitDir = await worktreeGitDir(checkout);
  const [from, to] = readGitFile(gitDir, NOTE)?.split(" ") ?? [];
  if (from === undefined || to === undefined) return;

  if ((await gitLine(checkout, ["rev-parse", "HEAD"])) === from) {
    const beganAt = lstatSync(join(gitDir, NOTE)).mtimeMs;
    const ours: TreeChange[] = [];
    for (const change of await treeChangesBetween(checkout, from, to)) {
      if (await wasWrittenByMerge(checkout, change, beganAt)) ours.push(change);
    }
    if (ours.length > 0) await revert(checkout, ours, lock);
  }
  await forgetMerge(checkout);
}

/** The file is gone, or was written since and holds one of the two versions, or the start of one. */
async function wasWrittenByMerge(checkout: string, change: TreeChange, beganAt: number): Promise<boolean> {
  const file = join(checkout, change.path);
  const versions = [change.after, change.before].filter((entry) => entry !== undefined);
  if (versions.some(({ mode }) => mode === GITLINK_MODE)) return false;

  const stats = tryStat(file, lstatSync);
  if (!stats || stats.isDirectory()) return true;
  if (stats.mtimeMs < beganAt) return false;

  const held = stats.isSymbolicLink() ? readlinkSync(file) : new TextDecoder().decode(readFileSync(file));
  for (const { id } of versions) {
    const whole = await git(checkout, ["cat-file", "--filters", `--path=${change.path}`, id]);
    const isCutShort = stats.size % BLOCK_BYTES === 0 && whole.startsWith(held.replace(/\uFFFD$/, ""));
    if (held === whole || isCutShort) return true;
  }
  return false;
}

async function revert(checkout: string, changes: TreeChange[], lock: Lock): Promise<void> {
  const undoing = changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
  await stageChanges(checkout, undoing, { lock });

  const isFolder = (path: string): boolean | undefined =>
    tryStat(join(checkout, path), lstatSync)?.isDirectory();
  for (const { path } of changes.filter(({ before }) => !before)) {
    if (isFolder(path) === false) rmSync(join(checkout, path));
    removeEmptyFolders(checkout, path);
  }

  // A folder that still stands in a file's place holds something of the user's.
  const input = nulEnded(changes.flatMap(({ path, before }) => (before && !isFolder(path) ? path : [])));
  await git(checkout, ["checkout-index", "--force", "--index", "-z", "--stdin"], { lock, input });
}
