import { EventEmitter, once } from "node:events";
import type { FSWatcher } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { tryStat } from "../../../store/files.ts";
import { isLocked } from "../../../store/lock.ts";
import { type DeskTree, stampOf, tryNames, tryWatch } from "./desk-tree.ts";

/** Lets the several writes of one command make one event. */
const GATHER_MS = 10;
/** The least time between two events, since each has every open page ask again. */
const PAUSE_MS = 100;
const POLL_MS = 1000;
const TRUST_UNPOLLED_MS = 10_000;
const FILES_A_POLL = 1000;
/** Some things change with no file of the Desk: a seat grows stale, a branch gains a commit. */
const LONGEST_SILENCE_MS = 30_000;

/** Tells of the Desk's changes. It polls only while someone follows them. */
export class ChangeFeed {
  readonly #tree: DeskTree;
  readonly #localFiles: LocalFiles;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #count = 0;
  #followers = 0;
  #poll: NodeJS.Timeout | undefined;
  #checkedAt = performance.now();
  #changedAt = performance.now();

  constructor(tree: DeskTree, localFiles: LocalFiles) {
    this.#tree = tree;
    this.#localFiles = localFiles;
    tree.onChange(() => this.#tell());
    localFiles.onChange(() => this.#tell());
  }

  /** Takes in what has happened so far, so that an answer is never older than its question. */
  async catchUp(): Promise<void> {
    // The watchers' news may have come in the same turn as the request, and behind it.
    await nextTurn();

    const wasUnpolled = this.#followers === 0 && performance.now() - this.#checkedAt > TRUST_UNPOLLED_MS;
    this.#check(wasUnpolled ? Number.POSITIVE_INFINITY : 0);
  }

  /** The count of changes: now, and whenever it has grown. A slow reader skips counts, and queues nothing. */
  async *follow(signal: AbortSignal): AsyncIterable<number> {
    await this.catchUp();
    if (this.#followers++ === 0) this.#poll = setInterval(() => this.#tick(), POLL_MS);

    try {
      for (;;) {
        const told = this.#count;
        yield told;

        await sleep(PAUSE_MS, undefined, { signal });
        if (this.#count !== told) continue;
        await once(this.#events, "change", { signal });
        await sleep(GATHER_MS, undefined, { signal });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (--this.#followers === 0) clearInterval(this.#poll);
    }
  }

  #tick(): void {
    this.#check(FILES_A_POLL);
    this.#localFiles.poll();
    if (performance.now() - this.#changedAt > LONGEST_SILENCE_MS) this.#tell();
  }

  /** Even with no files to look at, it notices a Desk that was made or replaced. */
  #check(files: number): void {
    this.#tree.poll(files);
    if (files > 0) this.#checkedAt = performance.now();
  }

  #tell(): void {
    this.#count++;
    this.#changedAt = performance.now();
    this.#events.emit("change");
  }
}

const MOST_PATHS = 256;

/** Longer than the quietest stream's pause, so a page that is still open has asked again by then. */
const FORGET_AFTER_MS = 90_000;

interface Followed {
  stamp: string;
  askedAt: number;
  watcher?: FSWatcher;
}

/**
 * Follows the logs and locks that queries have lately asked for. They change with no record changing: an agent
 * prints a line, or a killed runner lets go of its lock.
 */
export class LocalFiles {
  readonly #followed = new Map<string, Followed>();
  #tell = () => {};

  onChange(listener: () => void): void {
    this.#tell = listener;
  }

  follow(path: string): void {
    const followed = this.#followed.get(path) ?? { watcher: this.#watch(path), stamp: glanceAt(path) };
    // Set anew, which keeps the map in the order of asking.
    this.#followed.delete(path);
    this.#followed.set(path, { ...followed, askedAt: performance.now() });

    const [oldest] = this.#followed.keys();
    if (oldest && this.#followed.size > MOST_PATHS) this.#forget(oldest);
  }

  poll(): void {
    for (const [path, followed] of this.#followed) {
      if (performance.now() - followed.askedAt > FORGET_AFTER_MS) {
        this.#forget(path);
        continue;
      }

      const stamp = glanceAt(path);
      if (stamp === followed.stamp) continue;
      followed.stamp = stamp;
      followed.watcher ??= this.#watch(path);
      this.#tell();
    }
  }

  close(): void {
    for (const path of this.#followed.keys()) this.#forget(path);
  }

  #watch(path: string): FSWatcher | undefined {
    return tryWatch(path, false, () => this.#tell());
  }

  #forget(path: string): void {
    this.#followed.get(path)?.watcher?.close();
    this.#followed.delete(path);
  }
}

function glanceAt(path: string): string {
  const files = tryNames(path)?.map((name) => join(path, name)) ?? [path];
  return files.map((file) => (file.endsWith("lock") ? lockState(file) : stampOf(tryStat(file)))).join(" ");
}

function lockState(file: string): string {
  try {
    return isLocked(file) ? "held" : "free";
  } catch {
    // The query that reads it names the cause.
    return "unreadable";
  }
}
