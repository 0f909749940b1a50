import { type FSWatcher, lstatSync, readdirSync, type Stats, watch } from "node:fs";
import { join } from "node:path";
import { RECORD_FOLDERS } from "../../../desk/locate.ts";
import { tryStat } from "../../../store/files.ts";

/** No record lies deeper. The bound ends a loop of links, and keeps out of a checkout made in the Desk. */
const DEEPEST_FOLDER = 5;

/** macOS watches a whole tree at once. On Linux, Node.js would imitate that with a watcher for every file. */
const ONE_WATCHER = process.platform === "darwin";

const TOP = "";

interface Folder {
  stamps: Map<string, string>;
  sorted?: string[];
  watcher?: FSWatcher;
}

/** Knows what the Desk's record folders hold, and tells of each file that changes. Paths are relative. */
export class DeskTree {
  readonly #folders = new Map<string, Folder>();
  readonly #listeners: ((path: string) => void)[] = [];
  #topStamp: string | undefined;
  #round: Iterator<void> | undefined;

  constructor(readonly root: string) {
    this.#checkTop();
  }

  onChange(listener: (path: string) => void): void {
    this.#listeners.push(listener);
  }

  /** Sorted, without dot files. Undefined for a folder that is not followed. */
  names(path: string): readonly string[] | undefined {
    const folder = this.#folders.get(path);
    if (folder) folder.sorted ??= [...folder.stamps.keys()].sort();
    return folder?.sorted;
  }

  /** Whether a change to the file would be told. */
  follows(file: string): boolean {
    const [parent, name] = split(file);
    return this.#folders.has(parent) && !name.startsWith(".");
  }

  /** Finds what the watchers missed, looking at so many files and going on where the last call stopped. */
  poll(files: number): void {
    this.#checkTop();
    if (files === Number.POSITIVE_INFINITY) this.#round = undefined;
    this.#round ??= this.#checkAll();

    for (let checked = 0; checked < files && this.#round; checked++) {
      if (this.#round.next().done) this.#round = undefined;
    }
  }

  close(): void {
    for (const { watcher } of this.#folders.values()) watcher?.close();
  }

  /** The Desk itself may be made, removed or replaced at any time. */
  #checkTop(): void {
    const stamp = stampOf(tryStat(this.root));
    if (stamp === this.#topStamp) return;

    this.#topStamp = stamp;
    this.#leave(TOP);
    this.#enter(TOP);
  }

  *#checkAll(): Iterator<void> {
    for (const [path, folder] of this.#folders) {
      const onDisk = tryNames(join(this.root, path)) ?? [];
      for (const name of new Set([...onDisk, ...folder.stamps.keys()])) {
        yield this.#look(within(path, name), { changed: false });
      }
    }
  }

  /** A watcher's word counts even where the stamp is the same, as it is after two edits in one tick. */
  #look(path: string, { changed }: { changed: boolean }): void {
    const [parent, name] = split(path);
    const folder = this.#folders.get(parent);
    if (!folder || name.startsWith(".")) return;

    const full = `${this.root}/${path}`;
    const stats = tryStat(full);
    const stamp = stats || tryStat(full, lstatSync) ? stampOf(stats) : undefined;
    const before = folder.stamps.get(name);
    if (stamp === before && (!changed || stamp === undefined)) return;

    if (stamp === undefined) folder.stamps.delete(name);
    else folder.stamps.set(name, stamp);
    if (stamp === undefined || before === undefined) folder.sorted = undefined;

    this.#leave(path);
    if (stats?.isDirectory() && holdsRecords(path)) this.#enter(path);
    this.#tell(path);
  }

  #enter(path: string): void {
    const full = join(this.root, path);
    const onEvent = (name: string) => this.#look(within(path, name), { changed: true });

    // Watched before it is read, so that nothing falls between the two.
    const watcher = ONE_WATCHER && path !== TOP ? undefined : tryWatch(full, ONE_WATCHER, onEvent);
    const names = tryNames(full);
    if (!names) {
      watcher?.close();
      return;
    }

    this.#folders.set(path, { stamps: new Map(), watcher });
    for (const name of names) this.#look(within(path, name), { changed: false });
  }

  #leave(path: string): void {
    const folder = this.#folders.get(path);
    if (!folder) return;

    folder.watcher?.close();
    this.#folders.delete(path);
    for (const name of folder.stamps.keys()) {
      this.#leave(within(path, name));
      this.#tell(within(path, name));
    }
  }

  #tell(path: string): void {
    for (const listener of this.#listeners) listener(path);
  }
}

function holdsRecords(folder: string): boolean {
  const parts = folder.split("/");
  return RECORD_FOLDERS.includes(parts[0] ?? "") && parts.length <= DEEPEST_FOLDER;
}

function within(folder: string, name: string): string {
  return folder === TOP ? name : `${folder}/${name}`;
}

function split(path: string): [folder: string, name: string] {
  const slash = path.lastIndexOf("/");
  return [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)];
}

// All that fails here is left to the poll, or to the read that names the cause.

/** Undefined where the folder is missing or the system has no watcher to spare. */
export function tryWatch(
  folder: string,
  recursive: boolean,
  onEvent: (name: string) => void,
): FSWatcher | undefined {
  try {
    const watcher = watch(folder, { recursive }, (_, name) => name && onEvent(name));
    return watcher.on("error", () => watcher.close());
  } catch {
    return undefined;
  }
}

export function tryNames(folder: string): string[] | undefined {
  try {
    return readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch {
    return undefined;
  }
}

export function stampOf(stats: Stats | undefined): string {
  if (!stats) return "unreadable";
  return (stats.isDirectory() ? [stats.ino, stats.mode] : [stats.ino, stats.size, stats.ctimeMs]).join();
}
