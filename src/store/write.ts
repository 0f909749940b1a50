import {
  closeSync,
  fchmodSync,
  fsyncSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { Refusal, systemCode } from "../base/refusal.ts";

/** A large text can come in pieces, so that it is never in memory whole. */
type Content = string | Uint8Array | Generator<string>;

/** Replaces the file in one step, durably. It keeps its permissions, and a symbolic link stays one. */
export function writeWhole(path: string, text: Content): void {
  explainingWriteErrors(path, () => {
    const entry = lstatSync(path, { throwIfNoEntry: false });
    const isLink = entry?.isSymbolicLink();
    const existing = isLink ? statSync(path, { throwIfNoEntry: false }) : entry;
    const target = isLink && existing ? realpathSync.native(path) : path;
    publish(target, text, existing?.mode, renameSync);
  });
}

/** Makes the file in one step, durably. False if it exists: of many callers, exactly one gets true. */
export function createWhole(path: string, text: string | Uint8Array, mode?: number): boolean {
  return explainingWriteErrors(path, () => {
    try {
      // Unlike rename, link never replaces.
      publish(path, text, mode, linkSync);
      return true;
    } catch (error) {
      if (systemCode(error) === "EEXIST" && (error as NodeJS.ErrnoException).syscall === "link") return false;
      throw error;
    }
  });
}

/**
 * Replaces the file in one step, without waiting for the disk. Only a power loss can leave it old or damaged, so
 * this is for a cache, or for what means nothing once the machine's processes are gone.
 */
export function writeUnsynced(path: string, text: Content): void {
  explainingWriteErrors(path, () => publish(path, text, undefined, renameSync, false));
}

type Placement = (temporary: string, path: string) => void;

function publish(
  path: string,
  text: Content,
  mode: number | undefined,
  place: Placement,
  syncs = true,
): void {
  const folder = resolve(dirname(path));
  const isDurable = syncs && ![...throwaways].some((each) => (folder + sep).startsWith(each));
  if (isDurable) makeFolder(folder);
  else mkdirSync(folder, { recursive: true, mode: newMode(folder, "folder") });

  // Beside its target, because rename and link work only within one filesystem.
  const temporary = join(folder, `.${process.pid}.${Math.random().toString(36).slice(2)}.tmp`);
  const fd = openSync(temporary, "wx", newMode(path, "file"));
  try {
    if (mode !== undefined) fchmodSync(fd, mode);
    const pieces = typeof text === "string" || text instanceof Uint8Array ? [text] : text;
    for (const piece of pieces) writeFileSync(fd, piece);
    if (isDurable) fsyncSync(fd);
    place(temporary, path);
  } finally {
    closeSync(fd);
    rmSync(temporary, { force: true });
  }
  if (!isDurable) return;
  if (unsyncedFolders) unsyncedFolders.add(folder);
  else syncFolder(folder);
}

const privatePaths = new Set<string>();

/** What this process makes at or under these paths is for its user alone. */
export function markPrivate(paths: string[]): void {
  for (const path of paths) privatePaths.add(resolve(path) + sep);
}

/** The mode for a new file or folder, before the umask. */
export function newMode(path: string, kind: "file" | "folder"): number {
  const inside = resolve(path) + sep;
  const isPrivate = [...privatePaths].some((prefix) => inside.startsWith(prefix));
  return (kind === "file" ? 0o666 : 0o777) & (isPrivate ? 0o700 : 0o777);
}

const throwaways = new Set<string>();

/** Writes under a folder that nobody reads after a power loss need not wait for the disk. Gives the undoing. */
export function markThrowaway(folder: string): () => void {
  const prefix = resolve(folder) + sep;
  throwaways.add(prefix);
  return () => throwaways.delete(prefix);
}

let unsyncedFolders: Set<string> | undefined;

/**
 * Makes the synchronous `writes` durable together, when all are made. Each file is still whole or absent, but
 * a power loss before then may keep any of them, so their order must not matter.
 */
export function writingTogether(writes: () => void): void {
  const folders = new Set<string>();
  unsyncedFolders = folders;
  try {
    writes();
  } finally {
    unsyncedFolders = undefined;
    for (const folder of folders) explainingWriteErrors(folder, () => syncFolder(folder));
  }
}

function makeFolder(folder: string): void {
  const topmostNew = mkdirSync(folder, { recursive: true, mode: newMode(folder, "folder") });
  if (topmostNew === undefined) return;

  // A new folder survives power loss only once its parent's entry for it does.
  for (let made = folder; made.length >= topmostNew.length; made = dirname(made)) syncFolder(dirname(made));
}

export function syncFolder(folder: string): void {
  const fd = openSync(folder, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

const NO_ROOM = { code: "disk-full", hint: "Free some space, and repeat the command." };
const NO_RIGHT = { code: "read-only", hint: "Make that folder writable, or name another Desk with --root." };
const IN_THE_WAY = { code: "in-the-way", hint: "Move it aside, and repeat the command." };

const OBSTACLES: Record<string, { code: string; hint: string; reason: string }> = {
  ENOSPC: { ...NO_ROOM, reason: "the disk is full" },
  EDQUOT: { ...NO_ROOM, reason: "your disk quota is used up" },
  EFBIG: { ...NO_ROOM, reason: "the system allows no file of that size" },
  EROFS: { ...NO_RIGHT, reason: "the filesystem is read-only" },
  EACCES: { ...NO_RIGHT, reason: "you have no permission to write there" },
  EPERM: { ...NO_RIGHT, reason: "the system does not permit it" },
  ENOTDIR: { ...IN_THE_WAY, reason: "a file stands where one of its folders should be" },
  EEXIST: { ...IN_THE_WAY, reason: "a file stands where one of its folders should be" },
  EISDIR: { ...IN_THE_WAY, reason: "a folder has that name" },
};

/** Turns the system errors that a person can remedy into refusals. */
export function explainingWriteErrors<R>(path: string, write: () => R): R {
  try {
    return write();
  } catch (cause) {
    throw explained(path, systemCode(cause), cause);
  }
}

/** How the system's tools word each error, in the C locale. */
const COMPLAINTS = {
  EROFS: "Read-only file system",
  ENOSPC: "No space left",
  EDQUOT: "quota exceeded",
  EACCES: "Permission denied",
};

/** Has a system tool write `path`, where Node.js cannot. It fails as a write of our own would. */
export function writeWithTool(
  path: string,
  [tool = "", ...args]: string[],
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  return new Promise((resolve, reject) => {
    execFile(tool, args, { env: { PATH: `/usr/bin:/bin:${env.PATH}` } }, (error, _stdout, stderr) => {
      if (!error) return resolve();
      reject(
        explained(path, Object.entries(COMPLAINTS).find(([, words]) => stderr.includes(words))?.[0], error),
      );
    });
  });
}

function explained(path: string, code: string | undefined, cause: unknown): unknown {
  const obstacle = OBSTACLES[code ?? ""];
  if (!obstacle) return cause;
  return new Refusal(obstacle.code, `Cannot write ${path}: ${obstacle.reason}.`, {
    hint: obstacle.hint,
    cause,
  });
}
