import { rmSync } from "node:fs";
import * as v from "valibot";
import { requireName } from "../../base/names.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors, writeWhole } from "../../store/write.ts";
import { encode } from "../../store/yaml/encode.ts";

const NameSchema = v.pipe(v.string(), v.regex(/^[\w-]+$/, "must be the name of a segment"));

const EntrySchema = v.looseObject({
  thread: v.pipe(v.string(), v.regex(/^T-[\w-]+$/, "must be the id of a thread")),
  message: v.pipe(v.string(), v.regex(/^M-[\w-]+$/, "must be the id of a message")),
  created_at: v.string(),
  published: v.optional(v.boolean()),
});
const SegmentSchema = v.object({ entries: v.array(EntrySchema), next: v.optional(NameSchema) });
const EndsSchema = v.object({ head: v.optional(NameSchema), tail: v.optional(NameSchema) });

export type QueueEntry = v.InferOutput<typeof EntrySchema>;
export type Segment = v.InferOutput<typeof SegmentSchema> & { name: string };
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
