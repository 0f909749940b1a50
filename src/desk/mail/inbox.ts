import { unlessBroken } from "../../store/read.ts";
import type { Listing, Store } from "../../store/store.ts";
import { type Message, readMessages } from "./message.ts";
import { type MessagePlace, messageFile } from "./paths.ts";
import { addressesOf, dequeue, isStored, pendingMail, queueEntries, withQueues } from "./queue.ts";
import { findThread } from "./thread.ts";

/** Bounds the memory of one reading. The rest stays pending. */
const BATCH_CHARACTERS = 16 * 1024 * 1024;

export interface Letter {
  thread: { id: string; subject: string };
  message: Message;
}

/** The oldest pending mail, which stays in the queue. A broken message is named, and holds up no other. */
export function readUnread(desk: Store, address: string): Listing<Letter> & { left: number } {
  return readLetters(desk, pendingMail(desk, address));
}

export function readLetters(desk: Store, pending: MessagePlace[]): Listing<Letter> & { left: number } {
  const unread = { rows: [] as Letter[], faults: [] as Listing<Letter>["faults"], left: pending.length };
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
