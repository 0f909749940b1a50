import { existsSync } from "node:fs";
import { compareAge, compareText } from "../../base/order.ts";
import type { Store } from "../../store/store.ts";
import { followAliases } from "../seats/aliases.ts";
import type { Seat } from "../seats/seat.ts";
import { readSettings } from "../settings.ts";
import { Ledger } from "./ledger.ts";
import { type MessagePlace, messageFile } from "./paths.ts";
import { type QueueEntry, type Segment, Segments } from "./segments.ts";

const SEGMENT_SIZE = 32;

export type Pending = MessagePlace & { created_at: string };

/** Whether the seat's agent watches its queue itself. Every seat has a queue for `inbox`. */
export function hasNativeQueue(seat: Pick<Seat, "runtime" | "agent">): boolean {
  return seat.runtime?.wake === "native" || seat.agent === "pi";
}

/** The messages that were ever queued on this machine, each with its thread. */
export function queuedHere(desk: Store): Ledger {
  return new Ledger(desk.local("mail", "queued"));
}

/** Unread mail, oldest first. It takes no lock, and passes over an entry whose message is not there. */
export function pendingMail(desk: Store, address: string): Pending[] {
  return queueEntries(desk, address)
    .filter((entry) => isStored(desk, entry))
    .map(({ thread, message, created_at }) => ({ thread, message, created_at }));
}

/** Not the queue's lock: two readers must not get the same mail, but a slow one must not hold up a post. */
export function readersLockFile(desk: Store, address: string): string {
  return desk.local("locks", "inbox", `${encodeURIComponent(address)}.lock`);
}

export function isStored(desk: Store, place: MessagePlace): boolean {
  return existsSync(desk.path(messageFile(place)));
}

/** The seat's address, and those that became its aliases and may still have mail. */
export function addressesOf(desk: Store, address: string): string[] {
  const aliases = readSettings(desk).aliases ?? {};
  const resolved = followAliases(aliases, address);
  const former = Object.keys(aliases).filter(
    (alias) =>
      existsSync(desk.path(new Segments(desk, alias).folder)) && followAliases(aliases, alias) === resolved,
  );
  return [resolved, ...former];
}

export function queueEntries(desk: Store, address: string): QueueEntry[] {
  const segments = addressesOf(desk, address).flatMap((each) => new Segments(desk, each).all());
  return entriesOf(segments);
}

/** The first `count` entries. Its cost does not grow with the queue. */
export function queueHead(desk: Store, address: string, count: number): QueueEntry[] {
  const segments = addressesOf(desk, address).flatMap((each) => leading(new Segments(desk, each), count));
  return entriesOf(segments).slice(0, count);
}

function leading(segments: Segments, count: number): Segment[] {
  const found: Segment[] = [];
  for (const segment of segments.fromHead()) {
    found.push(segment);
    if (found.flatMap(({ entries }) => entries).length >= count) return found;
  }
  // The queue is short, or a link is lost.
  return segments.all();
}

function entriesOf(segments: Segment[]): QueueEntry[] {
  const entries = segments.flatMap((segment) => segment.entries);
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()].sort(inOrder);
}

/** Locks are taken in one order by everybody, so no two posts wait for each other. */
export function withQueues<R>(desk: Store, addresses: string[], work: () => R): R {
  const [first, ...rest] = addresses.toSorted();
  if (first === undefined) return work();
  return desk.locked(new Segments(desk, first).endsFile, () => withQueues(desk, rest, work));
}

export function lastQueuedAt(desk: Store, address: string): string | undefined {
  return new Segments(desk, address).tail()?.entries.at(-1)?.created_at;
}

export function enqueue(desk: Store, address: string, entries: QueueEntry[]): void {
  const segments = new Segments(desk, address);
  const waiting = entries.toSorted(inOrder);

  withQueues(desk, [address], () => {
    for (let first = waiting[0]; first; first = waiting[0]) {
      const tail = segments.tail();
      if (tail && tail.entries.length < SEGMENT_SIZE) {
        const added = waiting.splice(0, SEGMENT_SIZE - tail.entries.length);
        segments.write({ ...tail, entries: [...tail.entries, ...added].sort(inOrder) });
      } else {
        let name = `S-${first.message}`;
        // A segment outlives the entry that it is named for, which may then be queued again.
        while (segments.find(name)) name += "_";
        segments.append({ name, entries: waiting.splice(0, SEGMENT_SIZE) }, tail);
      }
    }
  });
}

/** For the entry that was just queued, under the same hold of the lock. */
export function publish(desk: Store, address: string, place: MessagePlace): void {
  const segments = new Segments(desk, address);
  const tail = segments.tail();
  if (!tail) return;

  const mark = (entry: QueueEntry): QueueEntry =>
    keyOf(entry) === keyOf(place) ? { ...entry, published: true } : entry;
  segments.write({ ...tail, entries: tail.entries.map(mark) });
}

/** With `within`, it looks only where `queueHead` of that count does. */
export function dequeue(desk: Store, address: string, places: MessagePlace[], within?: number): void {
  if (places.length === 0) return;
  const leaving = new Set(places.map(keyOf));

  for (const each of addressesOf(desk, address)) {
    const segments = new Segments(desk, each);
    withQueues(desk, [each], () => {
      const searched = within === undefined ? segments.all() : leading(segments, within);
      for (const { name } of searched.sort((a, b) => inOrder(a.entries[0], b.entries[0]))) {
        // Read again, as removing a neighbour changes its link.
        const segment = segments.find(name);
        if (!segment) continue;

        const entries = segment.entries.filter((entry) => !leaving.has(keyOf(entry)));
        if (entries.length === 0) segments.remove(segment);
        else if (entries.length < segment.entries.length) segments.write({ ...segment, entries });
      }
    });
  }
}

function keyOf({ thread, message }: MessagePlace): string {
  return `${thread}/${message}`;
}

function inOrder(a: QueueEntry | undefined, b: QueueEntry | undefined): number {
  return a && b ? compareAge(a, b) || compareText(a.message, b.message) : 0;
}
