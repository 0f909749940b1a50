import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import * as v from "valibot";
import type { Fields } from "../base/collections.ts";
import { Refusal } from "../base/refusal.ts";
import { describeObjection, mainObjection } from "../base/schema.ts";
import { maskData } from "../base/secrets/mask.ts";
import { namesIn } from "./files.ts";
import { claimSpelling, foldCase } from "./letter-case.ts";
import { type Listing, listThroughIndex, type RowSource } from "./listing.ts";
import { withLockSync } from "./lock.ts";
import { BrokenRecord, RECORD_LIMIT, RECORD_LIMIT_BYTES, readRecordText } from "./read.ts";
import { createWhole, explainingWriteErrors, writeWhole } from "./write.ts";
import type { Decoded } from "./yaml/decode.ts";
import { decodeSpelled, lineOf } from "./yaml/decode.ts";
import { encode, loadDocument, MOST_VALUES, RECORD_YAML, type ReadOptions } from "./yaml/document.ts";
import { plainCopy } from "./yaml/edits.ts";
import { rewrite } from "./yaml/rewrite.ts";

export interface RecordKind<T> extends ReadOptions {
  noun: string;
  /** Must accept its own output, which is checked again before it is written. */
  schema: v.GenericSchema<unknown, T>;
  /** Makes valid YAML of a spelling that people use for this record. It keeps every line in its place. */
  mend?(text: string): string;
  /** One machine makes all the records of a folder, so it knows their spellings without a search. */
  madeInOnePlace?: boolean;
  /** A field that repeats what the path says. In a copied folder it would send changes to the original. */
  ownName?: { field: string; of(file: string): string };
}

/** Deskmoot runs or follows these fields, so with a mask in one it would do something else than it was told. */
const ACTED_ON =
  /^(commands?|checks?|setup|teardown|trial|run|allow|args|copy|schema|id|root|needs|project|task|repository|checkout|worktrees?|folder|branch|target|base|head|start|commit)$/;

// Shared by all stores: the kernel would make a second lock on one file wait for this very process.
const heldLocks = new Set<string>();

/** The records of one Desk, one YAML file each. Every `file` is relative to the Desk. */
export class Store {
  constructor(readonly root: string) {}

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** A path among the files that belong to this machine alone. */
  local(...parts: string[]): string {
    return this.path(".deskmoot", ...parts);
  }

  find<T>(kind: RecordKind<T>, file: string): T | undefined {
    return readRecord(kind, file, this.path(inside(file)))?.record;
  }

  /** False if the record exists. */
  create<T>(kind: RecordKind<T>, file: string, value: T): boolean {
    const text = withinLimit(kind, encode(validated(kind, value)));
    const path = this.path(inside(file));

    return this.locked(file, () => {
      if (existsSync(path)) return false;
      claimSpelling(this.root, this.local("names"), file, { search: !kind.madeInOnePlace });
      return createWhole(path, text);
    });
  }

  /** Reads, changes and writes under the record's lock. Returning `current` itself writes nothing. */
  update<T>(kind: RecordKind<T>, file: string, change: (current: T | undefined) => T): T {
    const path = this.path(inside(file));

    return this.locked(file, () => {
      const { record: before, text, stored } = readRecord(kind, file, path) ?? {};
      const current = plainCopy(before);
      const changed = change(current);
      if (changed === current) return changed;

      const after = validated(kind, changed);
      if (text === undefined) {
        // A program that takes no lock, such as Git, may have put the file there meanwhile.
        return this.create(kind, file, after) ? after : this.update(kind, file, change);
      }

      const rewritten = rewrite(path, text, before as Fields, after as Fields, stored);
      if (rewritten !== text) writeWhole(path, withinLimit(kind, rewritten));
      return after;
    });
  }

  /** Holds the record's lock during `work`, which must be synchronous and may take the same lock again. */
  locked<R>(file: string, work: () => R): R {
    const lockFile = resolve(this.local("locks", "records", `${foldCase(inside(file))}.lock`));
    if (heldLocks.has(lockFile)) return work();

    heldLocks.add(lockFile);
    try {
      return explainingWriteErrors(this.path(file), () => withLockSync(lockFile, file, work));
    } finally {
      heldLocks.delete(lockFile);
    }
  }

  /**
   * One row for each of `files` that exists. Rows are cached as JSON under the name `index`, so `summarize`
   * must depend on its arguments alone.
   */
  list<T, R>(
    kind: RecordKind<T>,
    index: string,
    files: string[],
    summarize: (record: T, file: string) => R,
  ): Listing<R> {
    return listThroughIndex(files, this.rowSource(kind, index, summarize));
  }

  protected rowSource<T, R>(
    kind: RecordKind<T>,
    index: string,
    summarize: (record: T, file: string) => R,
  ): RowSource<R> {
    return {
      root: this.root,
      indexPath: this.local("index", `${inside(index)}.json`),
      version: `${kind.noun} ${summarize}`,
      readRow: (file) => {
        const record = this.find(kind, file);
        return record === undefined ? undefined : summarize(record, file);
      },
    };
  }

  /** What a folder holds, sorted, without dot files. */
  names(folder: string): string[] {
    return namesIn(this.path(inside(folder)))
      .filter((name) => !name.startsWith("."))
      .sort();
  }

  /** The names of a folder's records, without their ending. */
  ids(folder: string): string[] {
    return this.names(folder)
      .filter((name) => name.endsWith(".yaml"))
      .map((name) => name.slice(0, -".yaml".length));
  }
}

function readRecord<T>(kind: RecordKind<T>, file: string, path: string): Decoded<T> | undefined {
  const { noun, schema, ownName, mend, holdsSettings } = kind;
  const saved = readRecordText(path);
  if (saved === undefined) return undefined;

  const implied = ownName && { [ownName.field]: ownName.of(file) };
  const decoded = decodeSpelled(schema, path, mend?.(saved) ?? saved, { holdsSettings, implied });
  if (!ownName) return decoded;

  const { record, text } = decoded;
  const stated = String((record as Fields)[ownName.field]);
  const expected = ownName.of(file);
  if (foldCase(stated) === foldCase(expected)) return decoded;

  throw new BrokenRecord(
    path,
    `The file names the ${noun} ${stated}, but lies in the folder of ${expected}.`,
    {
      line: lineOf(text, [ownName.field]),
      hint: `Set ${ownName.field} to ${expected}, or rename the folder.`,
    },
  );
}

function inside(file: string): string {
  if (!isAbsolute(file) && !file.split("/").includes("..")) return file;
  throw new Refusal("bad-name", `${JSON.stringify(file)} is not a path inside the Desk.`, {
    hint: "Give a name with no .. and no leading slash.",
  });
}

function validated<T>(kind: RecordKind<T>, value: T): T {
  const plain = plainCopy(value);
  const result = v.safeParse(kind.schema, kind.holdsSettings ? plain : maskData(plain, ACTED_ON));
  if (result.success) return result.output;

  const reason = describeObjection(mainObjection(result.issues));
  throw new Refusal("invalid-record", `The ${kind.noun} was not saved. ${reason}`, {
    hint: "Correct that value, and repeat the command.",
  });
}

function withinLimit(kind: RecordKind<unknown>, text: string): string {
  const limit = limitPassedBy(text);
  if (limit === undefined) return text;
  throw new Refusal("too-large", `The ${kind.noun} would be over the limit of ${limit} for a record.`, {
    hint: "Keep the long text in a file, and give its path instead.",
  });
}

function limitPassedBy(text: string): string | undefined {
  if (Buffer.byteLength(text) > RECORD_LIMIT_BYTES) return RECORD_LIMIT;

  // We write at most a key and a value on a line, so a text of fewer lines needs no counting.
  const hasManyLines =
    text.length > MOST_VALUES && text.split("\n", MOST_VALUES / 2).length === MOST_VALUES / 2;
  const isOver = hasManyLines && "faults" in loadDocument(text, RECORD_YAML);
  return isOver ? `${MOST_VALUES} keys and values` : undefined;
}
