import { EventEmitter, once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { DeskTree } from "./desk-tree.ts";
import type { LocalFiles } from "./local-files.ts";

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
