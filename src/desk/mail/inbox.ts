import { type FSWatcher, mkdirSync, watch } from "node:fs";
import { unlessSystemError } from "../../base/refusal.ts";
import { Alarm } from "../../base/time.ts";
import type { Listing } from "../../store/listing.ts";
import { unlessBroken } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { type Message, readMessages } from "./message.ts";
import { type MessagePlace, messageFile } from "./paths.ts";
import { addressesOf, dequeue, isStored, pendingMail, queueEntries, Segments, withQueues } from "./queue.ts";
import { findThread } from "./thread.ts";

/** Bounds the memory of one reading. The rest stays pending. */
const BATCH_CHARACTERS = 16 * 1024 * 1024;

const POLL_MS = 1000;
const POLL_WITHOUT_WATCHER_MS = 250;

export interface UnreadMessage {
  thread: { id: string; subject: string };
  message: Message;
}

/** The oldest pending mail, which stays in the queue. A broken message is named, and holds up no other. */
export function readUnread(desk: Store, address: string): Listing<UnreadMessage> & { left: number } {
  return readPending(desk, pendingMail(desk, address));
}

export function readPending(desk: Store, pending: MessagePlace[]): Listing<UnreadMessage> & { left: number } {
  const unread = {
    rows: [] as UnreadMessage[],
    faults: [] as Listing<unknown>["faults"],
    left: pending.length,
  };
  const subjects = new Map<string, string>();
  let characters = 0;

  for (const place of pending) {
    if (characters > BATCH_CHARACTERS) break;
    unread.left--;

    const { rows, faults } = readMessages(desk, [place]);
    unread.faults.push(...faults);
    for (const { thread, message } of rows) {
      const subject = subjects.get(thread) ?? subjectOf(desk, thread);
      subjects.set(thread, subject);
      unread.rows.push({ thread: { id: thread, subject }, message });
      characters += message.body.length;
    }
  }
  return unread;
}

function subjectOf(desk: Store, thread: string): string {
  const subject = unlessBroken(() => findThread(desk, thread)?.subject ?? "(thread.yaml is missing)");
  return subject ?? "(thread.yaml cannot be read)";
}

/** Drops the entries that have no message. Names those that once had one; the others are of killed posts. */
export function dropDangling(desk: Store, address: string): Listing<unknown>["faults"] {
  // A post holds the lock until its message is stored, so whatever dangles under it will not be.
  return withQueues(desk, addressesOf(desk, address), () => {
    const entries = queueEntries(desk, address).filter((entry) => !isStored(desk, entry));
    dequeue(desk, address, entries);
    const deleted = entries.filter(({ published }) => published);
    return deleted.map((entry) => ({ file: messageFile(entry), message: "The file is gone." }));
  });
}

export interface QueueWatch {
  /** Resolves when the queue may have changed since the last call, and after `mostMs` at the latest. */
  changed(mostMs: number): Promise<void>;
  close(): void;
}

/** The watcher is only the fast path: without its events, the poll finds the same mail. */
export function watchQueue(desk: Store, address: string): QueueWatch {
  const folder = desk.path(new Segments(desk, address).folder);
  let watcher: FSWatcher | undefined;
  let hasChanged = false;
  const alarm = new Alarm();

  function close(): void {
    watcher?.close();
    watcher = undefined;
  }

  unlessSystemError(() => {
    mkdirSync(folder, { recursive: true });
    watcher = watch(folder, (_event, name) => {
      if (name?.startsWith(".")) return;
      hasChanged = true;
      alarm.ring();
    }).on("error", close);
  });

  async function changed(mostMs: number): Promise<void> {
    if (!hasChanged) await alarm.pause(Math.min(mostMs, watcher ? POLL_MS : POLL_WITHOUT_WATCHER_MS));
    hasChanged = false;
  }

  return { changed, close };
}
