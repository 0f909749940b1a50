import { EventEmitter, once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { DeskTree } from "./desk-tree.ts";

/** Lets the several writes of one command make one event. */
const GATHER_MS = 10;
/** The least time between two events, since each has every open page ask again. */
const PAUSE_MS = 100;
const POLL_MS = 1000;
const FILES_A_POLL = 1000;

/** Tells of the Desk's changes. It polls only while someone follows them. */
export class Changes {
  readonly #tree: DeskTree;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #count = 0;
  #followers = 0;
  #poll: NodeJS.Timeout | undefined;
  #checkedAt = performance.now();

  constructor(tree: DeskTree) {
    this.#tree = tree;
    tree.onChange(() => {
      this.#count++;
      this.#events.emit("change");
    });
  }

  /** Takes in what has happened so far, so that an answer is never older than its question. */
  async catchUp(): Promise<void> {
    // The watchers' news may have come in the same turn as the request, and behind it.
    await nextTurn();
    if (performance.now() - this.#checkedAt > 3 * POLL_MS) this.#check(Number.POSITIVE_INFINITY);
  }

  /** The count of changes: now, and whenever it has grown. A slow reader skips counts, and queues nothing. */
  async *follow(signal: AbortSignal): AsyncIterable<number> {
    await this.catchUp();
    if (this.#followers++ === 0) this.#poll = setInterval(() => this.#check(FILES_A_POLL), POLL_MS);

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

  #check(files: number): void {
    this.#tree.poll(files);
    this.#checkedAt = performance.now();
  }
}
