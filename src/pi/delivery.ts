import type { Place } from "../desk/mail/paths.ts";
import { dequeue, isStored, queueHead } from "../desk/mail/queue.ts";
import { dropDangling, type Letter, readLetters } from "../desk/mail/unread.ts";
import { detailOf, MAIL_MESSAGE } from "../hosts/pi/entries.ts";
import { mailNotice } from "./notices.ts";
import type { Notice } from "./session.ts";
import type { Sitting } from "./sitting.ts";

const BATCH = 32;
const FIRST_RETRY_MS = 30_000;
const LONGEST_RETRY_MS = 15 * 60_000;

/**
 * Carries the head of the queue to the model. `sendMessage` reports no failure, and a notice is of no use to
 * a successor, so mail stays queued until the model has had its notice and worked to the end of its turn.
 */
export class Delivery {
  readonly #offered = new Map<string, Place>();
  readonly #broken = new Set<string>();
  #retryAt = 0;
  #retryMs = FIRST_RETRY_MS;

  constructor(private readonly sitting: Sitting) {}

  /** What an idle Pi should be told now, oldest first. */
  due(): Notice[] {
    const letters = this.#head();
    const isOffered = ({ message }: Letter): boolean => this.#offered.has(message.id);
    const isRetry = letters.every(isOffered);
    if (letters.length === 0 || (isRetry && Date.now() < this.#retryAt)) return [];

    const noticed = this.#offered.size > 0 ? this.#noticed() : new Set();
    const unheard = letters.filter((letter) => !isOffered(letter) || !noticed.has(letter.message.id));
    // If Pi has them all and only its model failed, one is enough to make it try again.
    const due = unheard.length > 0 ? unheard : letters.slice(-1);

    if (isRetry) this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#retryAt = Date.now() + this.#retryMs;
    for (const { thread, message } of due)
      this.#offered.set(message.id, { thread: thread.id, message: message.id });
    return due.map((letter) => mailNotice(this.sitting, letter));
  }

  /** The model has ended its turn by itself, so it has dealt with each notice that reached it. */
  confirm(): void {
    if (this.#offered.size === 0) return;

    const noticed = this.#noticed();
    const taken = [...this.#offered.values()].filter(({ message }) => noticed.has(message));
    dequeue(this.sitting.desk, this.sitting.address, taken, this.#reach());
    for (const { message } of taken) this.#offered.delete(message);
    this.#retryMs = FIRST_RETRY_MS;
  }

  /** A person has stopped Pi, which the same mail must not set going again. */
  stopRetrying(): void {
    this.#retryAt = Number.POSITIVE_INFINITY;
  }

  #head(): Letter[] {
    const { desk, address, session } = this.sitting;
    const entries = queueHead(desk, address, this.#reach());
    if (!entries.every((entry) => isStored(desk, entry))) dropDangling(desk, address);

    const { rows, faults } = readLetters(desk, entries);
    for (const { file, message } of faults.filter((fault) => !this.#broken.has(fault.file))) {
      this.#broken.add(file);
      session.warn(`${file} stays pending until it is corrected or deleted. ${message}`);
    }
    return rows.slice(0, BATCH);
  }

  /** Broken messages stay at the head, and must not fill the batch. */
  #reach(): number {
    return BATCH + this.#broken.size;
  }

  #noticed(): Set<string | undefined> {
    return new Set(this.sitting.session.branch().map((entry) => detailOf(MAIL_MESSAGE, "message", entry)));
  }
}
