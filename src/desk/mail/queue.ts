import { existsSync, rmSync } from "node:fs";
import * as v from "valibot";
import { compareAge, compareText } from "../../base/collections.ts";
import { requireName } from "../../base/names.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors, writeWhole } from "../../store/write.ts";
import { encode } from "../../store/yaml/document.ts";
import { followAliases } from "../seats/address.ts";
import type { Seat } from "../seats/seat.ts";
import { readSettings } from "../settings.ts";
import { PairIndex } from "./indexes.ts";
import { type MessagePlace, messageFile } from "./paths.ts";

const SEGMENT_SIZE = 32;

export type Pending = MessagePlace & { created_at: string };

/** Whether the seat's agent watches its queue itself. Every seat has a queue for `inbox`. */
export function hasNativeQueue(seat: Pick<Seat, "runtime" | "agent">): boolean {
  return seat.runtime?.wake === "native" || seat.agent === "pi";
}

/** The messages that were ever queued on this machine, each with its thread. */
export function queuedHere(desk: Store): PairIndex {
  return new PairIndex(desk.local("mail", "queued"));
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
export function markPublished(desk: Store, address: string, place: MessagePlace): void {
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

const NameSchema = v.pipe(v.string(), v.regex(/^[\w-]+$/, "must be the name of a segment"));

const EntrySchema = v.looseObject({
  thread: v.pipe(v.string(), v.regex(/^T-[\w-]+$/, "must be the id of a thread")),
  message: v.pipe(v.string(), v.regex(/^M-[\w-]+$/, "must be the id of a message")),
  created_at: v.string(),
  published: v.optional(v.boolean()),
});
const SegmentSchema = v.object({ entries: v.array(EntrySchema), next: v.optional(NameSchema) });
const EndsSchema = v.object({ head: v.optional(NameSchema), tail: v.optional(NameSchema) });

type QueueEntry = v.InferOutput<typeof EntrySchema>;
type Segment = v.InferOutput<typeof SegmentSchema> & { name: string };
type Ends = v.InferOutput<typeof EndsSchema>;

/** The files of one seat's queue: a chain of segments, and `queue.yaml`, which names its two ends. */
export class Segments {
  readonly folder: string;
  readonly endsFile: string;

  constructor(
    private readonly desk: Store,
    address: string,
  ) {
    const base = `.atdd-flow/pi-inbox/${requireName("inbox", encodeURIComponent(address))}`;
    this.folder = `${base}/pending`;
    this.endsFile = `${base}/queue.yaml`;
  }

  /** Read from the folder, not along the chain, so that a lost link loses no mail. */
  all(): Segment[] {
    return this.desk.ids(this.folder).flatMap((name) => this.find(name) ?? []);
  }

  /** Along the chain, each read only when it is asked for. */
  fromHead(): Iterable<Segment> {
    return this.#chain(this.#ends().head);
  }

  find(name: string | undefined): Segment | undefined {
    if (name === undefined) return undefined;
    const segment = this.desk.find({ noun: "queue segment", schema: SegmentSchema }, this.#file(name));
    return segment && { ...segment, name };
  }

  /** Follows `next` from the recorded tail, which a killed writer may have left one step behind. */
  tail(): Segment | undefined {
    return [...this.#chain(this.#ends().tail)].at(-1);
  }

  write({ name, entries, next }: Segment): void {
    const record = { schema: "atdd-flow/pi-inbox-segment/v1", entries, ...(next && { next }) };
    writeWhole(this.desk.path(this.#file(name)), encode(record));
  }

  append(segment: Segment, tail: Segment | undefined): void {
    this.write(segment);
    if (tail) this.write({ ...tail, next: segment.name });
    this.#writeEnds({ head: tail ? this.#ends().head : segment.name, tail: segment.name });
  }

  remove({ name, next }: Segment): void {
    const { head, tail } = this.#ends();
    if (head === name) {
      if (next) this.#writeEnds({ head: next, tail: tail === name ? next : tail });
      else this.#delete(this.endsFile);
    } else {
      const previous = [...this.#chain(head)].find((segment) => segment.next === name);
      if (previous && tail === name) this.#writeEnds({ head, tail: previous.name });
      if (previous) this.write({ ...previous, next });
    }
    this.#delete(this.#file(name));
  }

  *#chain(start: string | undefined): Iterable<Segment> {
    const seen = new Set<string>();
    for (let segment = this.find(start); segment && !seen.has(segment.name); ) {
      seen.add(segment.name);
      yield segment;
      segment = this.find(segment.next);
    }
  }

  #ends(): Ends {
    return this.desk.find({ noun: "queue", schema: EndsSchema }, this.endsFile) ?? {};
  }

  #writeEnds({ head, tail }: Ends): void {
    const record = { schema: "atdd-flow/pi-inbox-queue/v1", head: head ?? tail, tail: tail ?? head };
    writeWhole(this.desk.path(this.endsFile), encode(record));
  }

  #delete(file: string): void {
    explainingWriteErrors(this.desk.path(file), () => rmSync(this.desk.path(file), { force: true }));
  }

  #file(name: string): string {
    return `${this.folder}/${name}.yaml`;
  }
}
