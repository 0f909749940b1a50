import { chmodSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { tryStat } from "../store/files.ts";
import { markPrivate } from "../store/write.ts";
import { DESK_ENTRIES } from "./locate.ts";
import { OLD_SETTINGS_FILE } from "./settings.ts";

const LOCAL = ".deskmoot";
const OWN_ENTRIES = [...DESK_ENTRIES, OLD_SETTINGS_FILE, LOCAL];

/** A project may well have a `templates` or an `agents` of its own beside a Desk's. */
const PLAINLY_OURS = ["work", "threads", "jobs", "memory", "conflicts", ".atdd-flow"];

/** Down to the logs of an attempt. Deeper lie copies of a project's files, whose modes are the project's. */
const LOCAL_DEPTH = 4;

const GROUP = 0o070;
const OTHERS = 0o007;
const SET_GROUP_ID = 0o2000;

/** Keeps a Desk's files from other users, unless its owner has shared it. One that lies open is closed once. */
export function keepPrivate(root: string): void {
  const stats = tryStat(root);
  if (stats && isShared(stats)) return;

  markPrivate(OWN_ENTRIES.map((name) => join(root, name)));
  const local = tryStat(join(root, LOCAL));
  if (stats && (!local || isOpen(local))) closeDesk(root);
}

/** No usual umask gives a folder another group, or lets its group in and nobody else. */
function isShared({ uid, gid, mode }: Stats): boolean {
  if (uid !== process.geteuid?.()) return true;
  if ((mode & GROUP) === 0) return false;

  // On macOS a folder takes its parent's group unasked.
  const hasOtherGroup =
    gid !== process.getegid?.() && (process.platform !== "darwin" || (mode & 0o020) !== 0);
  return hasOtherGroup || (mode & SET_GROUP_ID) !== 0 || (mode & OTHERS) === 0;
}

function isOpen({ mode }: Stats): boolean {
  return (mode & (GROUP | OTHERS)) !== 0;
}

/** A folder that holds other things too, such as a repository's top, stays as it is, and so do they. */
function closeDesk(root: string): void {
  const names = entriesOf(root);
  const isAllOurs = names.every((name) => OWN_ENTRIES.includes(name) || /^\.git$|^README|\.tmp$/.test(name));
  const ours = isAllOurs ? OWN_ENTRIES : PLAINLY_OURS;

  if (isAllOurs) close(`${root}/.`, 0);
  for (const name of names.filter((each) => each !== LOCAL && ours.includes(each))) {
    // A folder is closed after what it holds. A clone that is only read has no local folder to say that all is done.
    const stats = tryStat(join(root, name), lstatSync);
    if (stats && isOpen(stats)) close(join(root, name));
  }
  // Last, since its mode says that the rest is done.
  close(join(root, LOCAL), LOCAL_DEPTH);
}

function close(path: string, depth = Infinity): void {
  const stats = tryStat(path, lstatSync);
  if (!stats || stats.isSymbolicLink()) return;

  const names = stats.isDirectory() && depth > 0 ? entriesOf(path) : [];
  // A checkout that someone keeps here is not the Desk's.
  if (!names.includes(".git")) for (const name of names) close(join(path, name), depth - 1);
  if (isOpen(stats)) unlessSystemError(() => chmodSync(path, stats.mode & 0o7700));
}

function entriesOf(folder: string): string[] {
  return unlessSystemError(() => readdirSync(folder)) ?? [];
}
