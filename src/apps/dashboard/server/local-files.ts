import type { FSWatcher } from "node:fs";
import { join } from "node:path";
import { tryStat } from "../../../store/files.ts";
import { isLocked } from "../../../store/lock.ts";
import { stampOf, tryNames, tryWatch } from "./watching.ts";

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
