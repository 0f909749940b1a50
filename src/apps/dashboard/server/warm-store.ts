import { compact } from "../../../base/collections.ts";
import { type Listing, listThroughIndex, type RowSource } from "../../../store/listing.ts";
import { BrokenRecord } from "../../../store/read.ts";
import { type RecordKind, Store } from "../../../store/store.ts";
import type { LocalFiles } from "./changes.ts";
import type { DeskTree } from "./desk-tree.ts";

/** With more files than this unknown, the index on disk is the quicker way to learn them. */
const MOST_READS = 500;

/** A file's row, why it has none, or null if it is not there. */
type Known<R> = Map<string, R | BrokenRecord | null>;

/** A store whose listings touch the disk only for files that have changed since they were last listed. */
export class WarmStore extends Store {
  readonly #tree: DeskTree;
  readonly #localFiles: LocalFiles;
  readonly #known = new Map<string, Known<unknown>>();

  constructor(tree: DeskTree, localFiles: LocalFiles) {
    super(tree.root);
    this.#tree = tree;
    this.#localFiles = localFiles;
    tree.onChange((file) => {
      for (const known of this.#known.values()) known.delete(file);
    });
  }

  override local(...parts: string[]): string {
    const path = super.local(...parts);
    const isLogOrLock = parts[0] === "attempts" || parts[0] === "runners" || parts[1] === "claims";
    if (isLogOrLock && parts.length > 1) this.#localFiles.follow(path);
    return path;
  }

  override names(folder: string): string[] {
    return this.#tree.names(folder)?.slice() ?? super.names(folder);
  }

  override list<T, R>(
    kind: RecordKind<T>,
    index: string,
    files: string[],
    summarize: (record: T, file: string) => R,
  ): Listing<R> {
    const source = this.rowSource(kind, index, summarize);
    const known = (this.#known.get(source.version) ?? new Map()) as Known<R>;
    this.#known.set(source.version, known);

    const keep = (file: string, found: R | BrokenRecord | null) => {
      if (this.#tree.follows(file)) known.set(file, found);
      return found;
    };
    if (files.filter((file) => !known.has(file)).length > MOST_READS) listThroughIndex(files, source, keep);

    const listing: Listing<R> = { rows: [], faults: [] };
    for (const file of files) {
      let found = known.get(file);
      if (found === undefined) found = keep(file, read(source, file));

      if (found instanceof BrokenRecord)
        listing.faults.push({ file, line: found.line, message: found.reason });
      else if (found !== null) listing.rows.push(found);
    }
    return listing;
  }
}

function read<R>(source: RowSource<R>, file: string): R | BrokenRecord | null {
  try {
    return compact(source.readRow(file)) ?? null;
  } catch (error) {
    if (error instanceof BrokenRecord) return error;
    throw error;
  }
}
