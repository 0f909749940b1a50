import { now } from "../../../base/names.ts";
import { safeText } from "../../../base/safe-text.ts";
import { createView } from "../../../base/view.ts";
import { dropDangling, readPending, type UnreadMessage } from "../../../desk/mail/inbox.ts";
import { type MessagePlace, messageFile } from "../../../desk/mail/paths.ts";
import { dequeue, isStored, queueHead } from "../../../desk/mail/queue.ts";
import { isRecent, noticeOf, wakesLeft } from "../../../features/live-seats/notices.ts";
import { seatPageText } from "../../../features/status/records-text.ts";
import { readSeatPage } from "../../../features/status/seat-page.ts";
import { detailOf, HANDOVER_MESSAGE, MAIL_MESSAGE, START_MESSAGE } from "../transcript.ts";
import type { Notice, SeatSession } from "./api.ts";

const BATCH = 32;
const REREAD_MS = 10_000;
const FIRST_RETRY_MS = 30_000;
const LONGEST_RETRY_MS = 15 * 60_000;

/**
 * Carries the head of the queue to the model. `sendMessage` reports no failure, and a notice is of no use to
 * a successor, so mail stays queued until the model has had its notice and worked to the end of its turn.
 */
export class MailDelivery {
  readonly #offered = new Map<string, MessagePlace>();
  readonly #broken = new Set<string>();
  #wakes: { thread: string; at: string }[] = [];
  #lastRead = { version: "", at: 0 };
  #retryAt = 0;
  #retryMs = FIRST_RETRY_MS;

  constructor(private readonly seated: SeatSession) {}

  /** What an idle Pi should be told now, oldest first. */
  due(): Notice[] {
    const letters = this.#head();
    const fresh = letters.filter(({ message }) => !this.#offered.has(message.id));
    // Seats that only answer each other never fill a batch, and a full one would hold up other threads.
    const waking = fresh.filter(({ thread }) => letters.length === BATCH || this.#mayWake(thread.id));
    const isRetry = waking.length === 0;
    if (isRetry && (fresh.length === letters.length || Date.now() < this.#retryAt)) return [];

    const noticed = this.#offered.size > 0 ? this.#noticed() : new Set();
    const unheard = letters.filter((letter) => fresh.includes(letter) || !noticed.has(letter.message.id));
    // If Pi has them all and only its model failed, one is enough to make it try again.
    const due = unheard.length > 0 ? unheard : letters.slice(-1);

    if (isRetry) this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#retryAt = Date.now() + this.#retryMs;
    this.#countWakes(waking);
    return due.map((letter) => this.#offer(letter));
  }

  /** The model has ended its turn by itself, so it has dealt with each notice that reached it. */
  confirm(): void {
    if (this.#offered.size === 0) return;

    const noticed = this.#noticed();
    const taken = [...this.#offered.values()].filter(({ message }) => noticed.has(message));
    dequeue(this.seated.desk, this.seated.address, taken, this.#reach());
    for (const { message } of taken) this.#offered.delete(message);
    this.#retryMs = FIRST_RETRY_MS;
  }

  /** A person has stopped Pi, which the same mail must not set going again. */
  stopRetrying(): void {
    this.#retryAt = Number.POSITIVE_INFINITY;
  }

  #offer(letter: UnreadMessage): Notice {
    const { thread, message } = letter;
    this.#offered.set(message.id, { thread: thread.id, message: message.id });
    return mailNotice(this.seated, letter, !this.#mayWake(thread.id));
  }

  #mayWake(thread: string): boolean {
    return wakesLeft({ wakes: this.#wakes }, thread) > 0;
  }

  #countWakes(letters: UnreadMessage[]): void {
    const threads = new Set(letters.map(({ thread }) => thread.id));
    this.#wakes = [...this.#wakes.filter(isRecent), ...[...threads].map((thread) => ({ thread, at: now() }))];
  }

  /** Nothing if it is the head that was read a moment ago. */
  #head(): UnreadMessage[] {
    const { desk, address, session } = this.seated;
    const entries = queueHead(desk, address, this.#reach());
    const version = entries.map((entry) => `${entry.message} ${entry.published}`).join();
    if (version === this.#lastRead.version && Date.now() < this.#lastRead.at + REREAD_MS) return [];
    this.#lastRead = { version, at: Date.now() };

    if (!entries.every((entry) => isStored(desk, entry))) dropDangling(desk, address);

    const { rows, faults } = readPending(desk, entries);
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
    return new Set(this.seated.session.branch().map((entry) => detailOf(MAIL_MESSAGE, "message", entry)));
  }
}

/** Who the agent is and what it owes: the seat's page, with its mail named but not quoted. */
export function startNotice({ desk, address }: SeatSession, requestId: string | undefined): Notice {
  const page = readSeatPage(desk, address);
  const isWaiting = page.next.command.endsWith(" --wait");
  const next = isWaiting ? { reason: "No step is yours now. End your turn.", command: "" } : page.next;
  const owed = page.mail.flatMap(({ message, reply }) =>
    reply
      ? [`${message.from} waits for your result. Read deskmoot message read ${message.id}, then: ${reply}`]
      : [],
  );

  const paragraphs = [
    `You sit in the seat ${address} of the Desk at ${desk.root}. For its rules: deskmoot guide`,
    "Mail wakes you by itself, so end your turn instead of waiting for it. " +
      "Below is what the Desk holds now. Trust it over your memory, and go on with the step under Next.",
    seatPageText({ ...page, mail: [], next }, createView()),
    ...owed,
  ];
  const content = safeText(paragraphs.join("\n\n"), { colour: false });
  return { customType: START_MESSAGE, content, details: { seat: address, request_id: requestId } };
}

function mailNotice({ desk }: SeatSession, letter: UnreadMessage, isLastWake: boolean): Notice {
  const place = { thread: letter.thread.id, message: letter.message.id };
  return {
    customType: MAIL_MESSAGE,
    content: noticeOf(letter, { more: 0, isLastWake }),
    details: { ...place, path: desk.path(messageFile(place)) },
  };
}

export function handoverNotice(address: string, percent: number): Notice {
  const lines = [
    `Your context is ${Math.floor(percent)}% full. Write a handover now, so that another session can go on:`,
    `  deskmoot handover ${address} --template > <file>`,
    `  deskmoot handover ${address} --check --file <file>`,
    `  deskmoot handover ${address} --file <file>`,
    address.startsWith("main@")
      ? "Then ask the operator to authorize your replacement: deskmoot handover replace --help"
      : "Then tell the seat that you report to, and go on with your work until you are replaced.",
  ];
  return { customType: HANDOVER_MESSAGE, content: lines.join("\n"), details: { seat: address, percent } };
}
