import { lstatSync, readFileSync, readlinkSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Lock } from "../store/lock.ts";
import { writeWhole } from "../store/write.ts";
import { git, gitLine, gitList } from "./git.ts";
import { readNote, worktreeGitDir } from "./layout.ts";

// A merge writes the files, then the index, then a ref. A kill, a full disk or a lock can stop it anywhere,
// and what it wrote would then look like the user's own edits. So a note says what it was doing.

const NOTE = "deskmoot-merging";
const NO_MODE = "000000";
const SUBMODULE_MODE = "160000";
/** A write that is cut short ends at a multiple of this. */
const BLOCK_BYTES = 512;

interface Change {
  path: string;
  before: { mode: string; id: string };
  after: { mode: string; id: string };
}

/** `to` is the commit or tree that the files are about to become. */
export async function noteMerge(checkout: string, from: string, to: string): Promise<void> {
  writeWhole(join(await worktreeGitDir(checkout), NOTE), `${from} ${to}\n`);
}

export function isMergeNoted(gitDir: string): boolean {
  return readNote(gitDir, NOTE) !== undefined;
}

export async function forgetMerge(checkout: string): Promise<void> {
  rmSync(join(await worktreeGitDir(checkout), NOTE), { force: true });
}

/** Takes back what a noted merge wrote without getting to its end. What the user wrote stays. */
export async function undoHalfMerge(checkout: string, lock: Lock): Promise<void> {
  const gitDir = await worktreeGitDir(checkout);
  const [from, to] = readNote(gitDir, NOTE)?.split(" ") ?? [];
  if (from === undefined || to === undefined) return;

  if ((await gitLine(checkout, ["rev-parse", "HEAD"])) === from) {
    const beganAt = lstatSync(join(gitDir, NOTE)).mtimeMs;
    const ours: Change[] = [];
    for (const change of await changesBetween(checkout, from, to)) {
      if (await isOurDoing(checkout, change, beganAt)) ours.push(change);
    }
    if (ours.length > 0) await revert(checkout, ours, lock);
  }
  await forgetMerge(checkout);
}

async function changesBetween(checkout: string, from: string, to: string): Promise<Change[]> {
  const fields = await gitList(checkout, ["diff-tree", "-r", "-z", "--no-renames", from, to]);
  const changes: Change[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = fields[index]?.slice(1).split(" ") ?? [];
    const path = fields[index + 1] ?? "";
    changes.push({ path, before: { mode: oldMode, id: oldId }, after: { mode: newMode, id: newId } });
  }
  return changes;
}

/** The file is gone, or was written since and holds one of the two versions, or the start of one. */
async function isOurDoing(checkout: string, change: Change, beganAt: number): Promise<boolean> {
  const file = join(checkout, change.path);
  const versions = [change.after, change.before].filter(({ mode }) => mode !== NO_MODE);
  if (versions.some(({ mode }) => mode === SUBMODULE_MODE)) return false;

  const stats = statIfThere(file);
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

async function revert(checkout: string, changes: Change[], lock: Lock): Promise<void> {
  const entries = changes.map(({ path, before }) => `${before.mode} ${before.id}\t${path}\0`);
  await git(checkout, ["update-index", "-z", "--index-info"], { lock, input: entries.join("") });

  const isAdded = ({ before }: Change): boolean => before.mode === NO_MODE;
  for (const { path } of changes.filter(isAdded)) removeWithEmptyFolders(checkout, path);

  // A folder that still stands in a file's place holds something of the user's.
  const isFree = ({ path }: Change): boolean => !statIfThere(join(checkout, path))?.isDirectory();
  const paths = changes.filter((change) => !isAdded(change) && isFree(change)).map(({ path }) => `${path}\0`);
  await git(checkout, ["checkout-index", "--force", "--index", "-z", "--stdin"], {
    lock,
    input: paths.join(""),
  });
}

function removeWithEmptyFolders(checkout: string, path: string): void {
  if (statIfThere(join(checkout, path))?.isDirectory() === false) rmSync(join(checkout, path));
  try {
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder))
      rmdirSync(join(checkout, folder));
  } catch {
    // The folder holds more.
  }
}

function statIfThere(path: string) {
  try {
    return lstatSync(path);
  } catch {
    // It is missing, or a file stands where one of its folders should be.
    return undefined;
  }
}
